//===- Manifest.cpp - What an output folder says about itself -------------===//

#include "driver/Folder/Manifest.h"

#include "report/Json.h"

#include "llvm/Support/FormatVariadic.h"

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

static Json describe(const CalibrationSummary &data) {
  if (data.samples == 0 && data.ranges.empty())
    return nullptr;
  return {
      {"file", data.file}, {"samples", data.samples}, {"ranges", data.ranges}};
}

static Json describe(const eval::TableForm &table) {
  return {{"columns", table.columns},
          {"label_column", table.labelColumn},
          {"header", eval::orNull(table.hasHeader)}};
}

static CalibrationSummary readCalibration(const Json &entry) {
  if (entry.is_null())
    return {};
  return {entry.value("file", ""), entry.at("samples"), entry.at("ranges")};
}

static eval::TableForm readTable(const Json &document) {
  // The columns once stood with the calibration data.
  const Json entry =
      document.value("table", document.value("calibration", Json()));
  eval::TableForm table;
  if (entry.is_null())
    return table;
  table.columns = entry.value("columns", table.columns);
  table.labelColumn = entry.value("label_column", "");
  if (const Json header = entry.value("header", Json()); !header.is_null())
    table.hasHeader = header.get<bool>();
  return table;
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
  const Json model = document.value("model", Json::object());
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
      .table = readTable(document),
      .model = {model.value("path", ""), model.value("link", "")},
      .files = document.at("files"),
      .adopted = document.value("adopted", FileList())};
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
  Json document = {
      {"version", formatVersion},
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
      {"calibration", describe(calibration)},
      {"table", describe(table)},
      {"model", {{"path", model.relativePath}, {"link", model.linkName}}},
      {"files", files},
      {"adopted", adopted}};
  const std::string seal = computeSeal(document);
  document["checksum"] = seal;
  return writeFile(folder / fileName.str(), eval::dump(document));
}

std::vector<Path> Manifest::listFiles(const Path &folder) const {
  std::vector<Path> paths = {folder / fileName.str()};
  for (const std::string &file : make_first_range(files))
    paths.push_back(folder / file);
  return paths;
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
