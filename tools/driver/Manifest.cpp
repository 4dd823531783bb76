//===- Manifest.cpp - What an output folder says about itself -------------===//

#include "tools/driver/Manifest.h"

#include "eval/Json.h"

#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace llvm;
using namespace pq;
using namespace pq::driver;

using eval::Json;

/// The signature sizes the buffers that the library writes, so an edit to it
/// must not pass.
static std::string computeSeal(const Json &document) {
  return computeChecksum(eval::dump(document));
}

static std::vector<TensorSpec> readTensors(const Json &list) {
  std::vector<TensorSpec> tensors;
  for (const Json &entry : list)
    tensors.push_back(
        {entry.at("name"),
         parseDataType(entry.at("type").get<std::string>()).value(),
         entry.at("shape")});
  return tensors;
}

static std::vector<KernelRecord> readKernels(const Json &list) {
  std::vector<KernelRecord> kernels;
  for (const Json &entry : list)
    kernels.push_back({.name = entry.at("name"),
                       .nodes = entry.at("nodes"),
                       .function = entry.at("function"),
                       .multiplyAdds = entry.at("multiply_adds"),
                       .storedBytes = entry.at("stored_bytes"),
                       .threads = entry.value("threads", 1)});
  return kernels;
}

static Json describeKernels(const Manifest &manifest) {
  Json list = Json::array();
  for (const KernelRecord &kernel : manifest.kernels)
    list.push_back(toJson(kernel));
  return list;
}

static Json describeByteInputs(const Manifest &manifest) {
  Json inputs = Json::object();
  for (const auto &[input, mappings] : manifest.byteInputs)
    for (const codegen::ByteMapping &mapping : mappings)
      inputs[input].push_back(
          {{"scale", mapping.scale}, {"offset", mapping.offset}});
  return inputs;
}

static Json describeCalibration(const std::optional<eval::DataProfile> &data) {
  if (!data)
    return nullptr;
  Json ranges = Json::object();
  for (const auto &[input, range] : data->ranges)
    ranges[input] = {range.lowest, range.highest};
  const StringRef bytes(
      reinterpret_cast<const char *>(data->fingerprints.data()),
      data->fingerprints.size() * sizeof(eval::Fingerprint));
  return {{"samples", data->samples},
          {"ranges", ranges},
          {"columns", data->columns},
          {"fingerprints", encodeBase64(bytes)}};
}

static std::optional<eval::DataProfile> readCalibration(const Json &entry) {
  std::vector<char> bytes;
  if (entry.is_null() ||
      errorToBool(
          decodeBase64(entry.at("fingerprints").get<std::string>(), bytes)))
    return std::nullopt;
  eval::DataProfile data{entry.at("samples")};
  for (const auto &[input, range] : entry.at("ranges").items())
    data.ranges[input] = {range.at(0), range.at(1)};
  data.columns = entry.value("columns", data.columns);
  data.fingerprints.resize(bytes.size() / sizeof(eval::Fingerprint));
  std::memcpy(data.fingerprints.data(), bytes.data(),
              data.fingerprints.size() * sizeof(eval::Fingerprint));
  return data;
}

Json driver::toJson(const KernelRecord &kernel) {
  return {{"name", kernel.name},
          {"nodes", kernel.nodes},
          {"function", kernel.function},
          {"multiply_adds", kernel.multiplyAdds},
          {"stored_bytes", kernel.storedBytes},
          {"threads", kernel.threads}};
}

static Manifest fromJson(const Json &document) {
  const Json &target = document.at("target");
  const Json &memory = document.at("memory");
  auto readOptional = [&](const char *key) -> std::optional<int64_t> {
    if (memory.value(key, Json()).is_null())
      return std::nullopt;
    return memory.at(key).get<int64_t>();
  };
  return {
      .name = document.at("name"),
      .target = target.at("name"),
      .triple = target.at("triple"),
      .cpu = target.at("cpu"),
      .features = target.at("features"),
      .targetSpec = target.value("spec", target.at("name").get<std::string>()),
      .threads = document.value("threads", 1),
      .signature = {readTensors(document.at("inputs")),
                    readTensors(document.at("outputs"))},
      .states = document.value("states", eval::StateNames()),
      .preprocessing =
          document.value("preprocessing", decltype(Manifest::preprocessing)()),
      .footprint = {.weightBytes = memory.at("weight_bytes"),
                    .fp32WeightBytes = memory.at("fp32_weight_bytes"),
                    .arenaBytes = memory.at("arena_bytes"),
                    .arenaLowerBound = memory.at("arena_lower_bound"),
                    .codeBytes = readOptional("code_bytes"),
                    .stackBytes = readOptional("stack_bytes"),
                    .optionalBytes =
                        memory.value("optional_flash_bytes",
                                     std::map<std::string, int64_t>())},
      .work = document.value("work", int64_t{0}),
      .layers = document.at("layers"),
      .kernels = readKernels(document.value("kernels", Json::array())),
      .calibration = readCalibration(document.value("calibration", Json())),
      .files = document.at("files")};
}

Expected<Manifest> Manifest::read(const Path &folder) {
  const Path path = folder / fileName.str();
  std::error_code code;
  if (!is_directory(folder, code))
    return makeFileError(
        "open the output folder", folder,
        code ? code : std::make_error_code(std::errc::not_a_directory));
  if (!exists(path, code) && !code)
    return createStringError(formatv(
        "'{0}' is not an output folder of posit-quantize: it has no {1}",
        folder.string(), fileName));
  Expected<std::string> text = readFile(path);
  if (!text)
    return text.takeError();

  auto damaged = [&] {
    return createStringError("'" + path.string() +
                             "' is damaged or was edited");
  };
  try {
    Json document = Json::parse(*text);
    if (const int version = document.at("version"); version != formatVersion)
      return createStringError(formatv(
          "'{0}' has format version {1}, and this posit-quantize reads {2}",
          path.string(), version, formatVersion));
    const std::string seal = document.at("checksum");
    document.erase("checksum");
    if (seal != computeSeal(document))
      return damaged();
    return fromJson(document);
  } catch (const std::exception &) {
    return damaged();
  }
}

Error Manifest::write(const Path &folder) const {
  Json document = {{"version", formatVersion},
                   {"name", name},
                   {"target",
                    {{"name", target},
                     {"triple", triple},
                     {"cpu", cpu},
                     {"features", features},
                     {"spec", targetSpec}}},
                   {"threads", threads},
                   {"inputs", eval::toJson(signature.inputs)},
                   {"outputs", eval::toJson(signature.outputs)},
                   {"uint8_inputs", describeByteInputs(*this)},
                   {"states", states},
                   {"preprocessing", preprocessing},
                   {"memory", eval::toJson(footprint)},
                   {"work", work},
                   {"layers", layers},
                   {"kernels", describeKernels(*this)},
                   {"calibration", describeCalibration(calibration)},
                   {"files", files}};
  const std::string seal = computeSeal(document);
  document["checksum"] = seal;
  return writeFile(folder / fileName.str(), eval::dump(document));
}

Error Manifest::checkFile(const Path &folder, const std::string &file) const {
  Expected<std::string> checksum = computeFileChecksum(folder / file);
  if (!checksum)
    return checksum.takeError();
  const auto recorded = files.find(file);
  if (recorded == files.end() || recorded->second != *checksum)
    return createStringError("'" + (folder / file).string() +
                             "' has changed since the build; build again");
  return Error::success();
}
