//===- Manifest.cpp - What an output folder says about itself -------------===//

#include "driver/Folder/Manifest.h"

#include "report/Json.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

using report::Json;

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
          {"header", report::orNull(table.hasHeader)}};
}

Json driver::toJson(const KernelRecord &kernel) {
  return {{"name", kernel.name},
          {"nodes", kernel.nodes},
          {"function", kernel.function},
          {"multiply_adds", kernel.multiplyAdds},
          {"stored_bytes", kernel.storedBytes},
          {"threads", kernel.threads}};
}

static std::vector<TensorSpec> readTensors(const Json &list) {
  std::vector<TensorSpec> tensors;
  for (const Json &entry : list)
    tensors.push_back(
        {entry.at("name"),
         parseDataType(entry.at("type").get<std::string>()).value(),
         entry.at("shape"), parseExtents(entry.value("extents", "")).value()});
  return tensors;
}

static Manifest fromJson(const Json &document) {
  // A field that is null, or absent in an older folder, keeps its default.
  auto read = [&]<typename T>(const char *field, T &value) {
    const Json::json_pointer pointer(field);
    if (!document.contains(pointer) || document.at(pointer).is_null())
      return;
    if constexpr (requires { value.has_value(); })
      document.at(pointer).get_to(value.emplace());
    else
      document.at(pointer).get_to(value);
  };
  Manifest manifest;
  read("/name", manifest.name);
  read("/target/name", manifest.target);
  read("/target/triple", manifest.triple);
  read("/target/cpu", manifest.cpu);
  read("/target/features", manifest.features);
  read("/target/name", manifest.targetSpec);
  read("/target/spec", manifest.targetSpec);
  read("/threads", manifest.threads);
  read("/states", manifest.states);
  read("/preprocessing", manifest.preprocessing);
  read("/memory/weight_bytes", manifest.footprint.weightBytes);
  read("/memory/fp32_weight_bytes", manifest.footprint.fp32WeightBytes);
  read("/memory/arena_bytes", manifest.footprint.arenaBytes);
  read("/memory/arena_lower_bound", manifest.footprint.arenaLowerBound);
  read("/memory/code_bytes", manifest.footprint.codeBytes);
  read("/memory/stack_bytes", manifest.footprint.stackBytes);
  read("/memory/optional_flash_bytes", manifest.footprint.optionalBytes);
  read("/memory/state_bytes", manifest.footprint.stateBytes);
  read("/work", manifest.work);
  read("/layers", manifest.layers);
  read("/calibration/file", manifest.calibration.file);
  read("/calibration/samples", manifest.calibration.samples);
  read("/calibration/ranges", manifest.calibration.ranges);
  // Release 0.1 kept the columns with the calibration data.
  read("/calibration/columns", manifest.table.columns);
  read("/table/columns", manifest.table.columns);
  read("/table/label_column", manifest.table.labelColumn);
  read("/table/header", manifest.table.hasHeader);
  read("/model/path", manifest.model.relativePath);
  read("/model/link", manifest.model.linkName);
  read("/files", manifest.files);
  read("/adopted", manifest.adopted);
  manifest.signature = {readTensors(document.at("inputs")),
                        readTensors(document.at("outputs"))};
  for (const Json &size : document.value("sizes", Json::array()))
    manifest.signature.sizes.push_back({size.at("name"), size.at("min"),
                                        size.at("max"),
                                        size.value("found", false)});
  read("/classes", manifest.signature.classes);
  for (const Json &rule : document.value("size_rules", Json::array()))
    manifest.signature.rules.push_back(
        {Extent::parse(rule.at("not_negative").get<std::string>()).value(),
         rule.at("node")});
  for (const Json &entry : document.value("kernels", Json::array()))
    manifest.kernels.push_back({.name = entry.at("name"),
                                .nodes = entry.at("nodes"),
                                .function = entry.at("function"),
                                .multiplyAdds = entry.at("multiply_adds"),
                                .storedBytes = entry.at("stored_bytes"),
                                .threads = entry.value("threads", 1)});
  return manifest;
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
  auto text = readFile(path);
  if (!text)
    return text.takeError();

  auto damaged = [&] {
    return createStringError("'" + path.string() +
                             "' is damaged or was edited");
  };
  try {
    Json document = Json::parse((*text)->getBuffer());
    if (const int version = document.at("version"); version != formatVersion)
      return createStringError(formatv(
          "'{0}' has format version {1}, and this posit-quantize reads {2}",
          path.string(), version, formatVersion));
    // The signature sizes the buffers that the library writes, so an edit to
    // it must not pass.
    const std::string checksum = document.at("checksum");
    document.erase("checksum");
    if (checksum != computeChecksum(report::dump(document)))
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
      {"inputs", report::toJson(signature.inputs)},
      {"outputs", report::toJson(signature.outputs)},
      {"uint8_inputs", describeByteInputs(*this)},
      {"states", states},
      {"preprocessing", preprocessing},
      {"memory", report::toJson(footprint)},
      {"work", work},
      {"layers", layers},
      {"kernels", report::toJsonArray(kernels, toJson)},
      {"calibration", describe(calibration)},
      {"table", describe(table)},
      {"model", {{"path", model.relativePath}, {"link", model.linkName}}},
      {"files", files},
      {"adopted", adopted}};
  for (const VaryingSize &size : signature.sizes)
    document["sizes"].push_back({{"name", size.name},
                                 {"min", size.min},
                                 {"max", size.max},
                                 {"found", size.isFound}});
  if (!signature.classes.empty())
    document["classes"] = signature.classes;
  for (const SizeRule &rule : signature.rules)
    document["size_rules"].push_back(
        {{"node", rule.node}, {"not_negative", rule.slack.str()}});
  document["checksum"] = computeChecksum(report::dump(document));
  return writeFile(folder / fileName.str(), report::dump(document));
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
