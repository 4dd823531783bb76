//===- Values.cpp - Reads the values of options ---------------------------===//

#include "tools/posit-quantize/Values.h"

using namespace llvm;
using namespace pq;

/// Splits at the last '=', since an ONNX name may hold one.
template <typename Value, typename Parse>
static Error readPin(StringRef text, StringRef form,
                     std::map<std::string, Value> &pins, Parse parse) {
  const auto [name, valueText] = text.rsplit('=');
  const std::optional<Value> value = parse(valueText);
  if (name.empty() || !text.contains('=') || !value)
    return createStringError("expected " + form + ", but found '" + text + "'");
  if (pins.try_emplace(name.str(), *value).first->second != *value)
    return createStringError("'" + name + "' is given two different values");
  return Error::success();
}

static std::optional<int64_t> parseSize(StringRef text) {
  int64_t size = 0;
  if (text.getAsInteger(10, size) || size < 0)
    return std::nullopt;
  return size;
}

static std::optional<std::vector<int64_t>> parseShape(StringRef text) {
  std::vector<int64_t> shape;
  if (text.empty())
    return shape;
  for (const StringRef part : split(text, 'x')) {
    const std::optional<int64_t> size = parseSize(part);
    if (!size)
      return std::nullopt;
    shape.push_back(*size);
  }
  return shape;
}

Error cli::readDim(StringRef text, importer::ImportOptions &pins) {
  return readPin(text, "NAME=N, as in batch=4", pins.dims, parseSize);
}

Error cli::readShape(StringRef text, importer::ImportOptions &pins) {
  return readPin(text, "INPUT=SHAPE, as in image=1x3x224x224", pins.shapes,
                 parseShape);
}

Error cli::readConstant(StringRef text, importer::ImportOptions &pins) {
  return readPin(text, "INPUT=VALUE, as in rate=16000", pins.constants,
                 [](StringRef value) { return value.str(); });
}

Error cli::readOutputs(StringRef text, std::vector<std::string> &outputs) {
  std::vector<std::string> names(1);
  for (StringRef rest = text; !rest.empty();) {
    if (rest.consume_front(",")) {
      names.emplace_back();
      continue;
    }
    if (rest.starts_with("\\,"))
      rest = rest.drop_front();
    names.back() += rest.front();
    rest = rest.drop_front();
  }
  for (const std::string &name : names) {
    if (name.empty())
      return createStringError("expected NAME[,NAME], but found '" + text +
                               "'");
    if (is_contained(outputs, name))
      return createStringError("'" + name + "' is given twice");
    outputs.push_back(name);
  }
  return Error::success();
}

Error cli::readState(StringRef text, eval::StateNames &states) {
  const auto [output, input] = text.rsplit('=');
  if (output.empty() || input.empty())
    return createStringError(
        "expected OUTPUT=INPUT, as in h_next=h, but found '" + text + "'");
  if (states.try_emplace(input.str(), output).first->second != output)
    return createStringError("'" + input + "' is fed by two different outputs");
  return Error::success();
}

Error cli::readStage(StringRef text, std::set<driver::Stage> &stages) {
  bool known = false;
  for (const driver::StageInfo &info : driver::allStages) {
    if (text == info.name || text == "all") {
      stages.insert(info.stage);
      known = true;
    }
  }
  if (known)
    return Error::success();
  return createStringError("unknown stage '" + text + "'; the stages are " +
                           listStages());
}

std::string cli::listStages() {
  std::string list;
  for (const driver::StageInfo &info : driver::allStages)
    list += info.name.str() + ", ";
  return list + "or all";
}
