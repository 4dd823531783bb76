//===- Values.cpp - Reads the values of options ---------------------------===//

#include "driver/Options/Values.h"

#include "support/Spelling.h"

#include "llvm/ADT/StringSwitch.h"

#include <charconv>
#include <cmath>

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

Error driver::readDim(StringRef text, importer::ImportOptions &pins) {
  return readPin(text, "NAME=N, as in batch=4", pins.dims, parseSize);
}

Error driver::readShape(StringRef text, importer::ImportOptions &pins) {
  return readPin(text, "INPUT=SHAPE, as in image=1x3x224x224", pins.shapes,
                 parseShape);
}

Error driver::readConstant(StringRef text, importer::ImportOptions &pins) {
  return readPin(text, "INPUT=VALUE, as in rate=16000", pins.constants,
                 [](StringRef value) { return value.str(); });
}

Error driver::readOutputs(StringRef text, std::vector<std::string> &outputs) {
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

Error driver::readState(StringRef text, eval::StateNames &states) {
  const auto [output, input] = text.rsplit('=');
  if (output.empty() || input.empty())
    return createStringError(
        "expected OUTPUT=INPUT, as in h_next=h, but found '" + text + "'");
  if (states.try_emplace(input.str(), output).first->second != output)
    return createStringError("'" + input + "' is fed by two different outputs");
  return Error::success();
}

Error driver::readOverride(StringRef text,
                        std::vector<quantizer::Override> &overrides) {
  const auto [pattern, formatText] = text.rsplit('=');
  if (pattern.empty() || formatText.empty())
    return createStringError(
        "expected PATTERN=F, as in 'conv1*=16', but found '" + text + "'");
  auto format = quantizer::FormatRequest::parse(formatText);
  if (!format)
    return format.takeError();
  overrides.push_back({pattern.str(), *format});
  return Error::success();
}

Error driver::readHooks(StringRef text, std::optional<PositFormat> &format) {
  auto request = quantizer::FormatRequest::parse(text);
  if (!request)
    return request.takeError();
  if (!request->es)
    return createStringError("expected a posit with its es, such as posit8e0 "
                             "or posit16, but found '" +
                             text + "'");
  format = {request->width, *request->es};
  return Error::success();
}

Error driver::readScales(StringRef text, quantizer::ScaleKind &scales) {
  using quantizer::ScaleKind;
  const auto kind = StringSwitch<std::optional<ScaleKind>>(text)
                        .Case("any", ScaleKind::Any)
                        .Case("pow2", ScaleKind::PowerOfTwo)
                        .Case("none", ScaleKind::None)
                        .Default(std::nullopt);
  if (!kind)
    return createStringError("expected any, pow2 or none, but found '" + text +
                             "'");
  scales = *kind;
  return Error::success();
}

/// `known` has the names with ", " between them.
static Error refuseName(StringRef noun, StringRef name, StringRef known) {
  return createStringError(
      formatv("unknown {0} '{1}'{2}; the {0}s are {3}", noun, name,
              Spelling(name).considerAll(split(known, ", ")).suggest(), known));
}

Error driver::readWithout(StringRef text, quantizer::Techniques &techniques) {
  const std::array<std::pair<StringRef, bool *>, 6> known = {{
      {"compensation", &techniques.compensation},
      {"bias-correction", &techniques.biasCorrection},
      {"shifts", &techniques.shifts},
      {"offsets", &techniques.offsets},
      {"groups", &techniques.groups},
      {"input-rounding", &techniques.inputRounding},
  }};
  for (const StringRef name : split(text, ',')) {
    const auto *found = find_if(
        known, [&](const auto &each) { return each.first == name.trim(' '); });
    if (found == known.end())
      return refuseName("technique", name, join(make_first_range(known), ", "));
    *found->second = false;
  }
  return Error::success();
}

Error driver::readBaselines(
    StringRef text,
    std::optional<std::vector<quantizer::Baseline>> &baselines) {
  baselines.emplace();
  if (text == "none")
    return Error::success();
  for (StringRef name : split(text, ',')) {
    name = name.trim(' ');
    bool known = false;
    for (const quantizer::Baseline baseline : quantizer::baselines) {
      // `fp8` will do for `fp8-e4m3`.
      const StringRef full = toString(baseline);
      if (name != "all" && name != full && name != full.split('-').first)
        continue;
      known = true;
      if (!is_contained(*baselines, baseline))
        baselines->push_back(baseline);
    }
    if (!known)
      return createStringError("expected none, all, or some of int8, fp8-e4m3, "
                               "fp16 and bf16, but found '" +
                               name + "'");
  }
  return Error::success();
}

static Expected<quantizer::FormatRequest> parseSweptFormat(StringRef text) {
  if (text == "auto")
    return quantizer::FormatRequest();
  return quantizer::FormatRequest::parse(text);
}

static Error readSweepEntry(StringRef text, driver::SweepEntry &entry) {
  entry.name = text;
  const auto [weights, activations] = text.split('/');
  if (Error error = parseSweptFormat(weights).moveInto(entry.weights))
    return error;
  return parseSweptFormat(text.contains('/') ? activations : weights)
      .moveInto(entry.activations);
}

Error driver::readSweepEntries(StringRef text,
                            std::vector<driver::SweepEntry> &entries) {
  size_t start = 0;
  bool isInBrackets = false;
  for (size_t end = 0; end <= text.size(); ++end) {
    if (end < text.size() && (text[end] != ',' || isInBrackets)) {
      isInBrackets = text[end] == '<' || (isInBrackets && text[end] != '>');
      continue;
    }
    if (Error error = readSweepEntry(text.slice(start, end).trim(' '),
                                     entries.emplace_back()))
      return error;
    start = end + 1;
  }
  return Error::success();
}

static std::optional<double> parseNumber(StringRef text) {
  double number = 0;
  const auto [end, code] = std::from_chars(text.begin(), text.end(), number);
  if (code != std::errc() || end != text.end() || !std::isfinite(number))
    return std::nullopt;
  return number;
}

Error driver::readPoints(StringRef text, std::optional<double> &points) {
  points = parseNumber(text);
  if (!points || *points < 0 || *points > 100)
    return createStringError(
        "expected points of top-1 from 0 to 100, as in 0.5, but found '" +
        text + "'");
  return Error::success();
}

Error driver::readDecibels(StringRef text, std::optional<double> &decibels) {
  decibels = parseNumber(text);
  if (!decibels)
    return createStringError("expected a number of dB, as in 30, but found '" +
                             text + "'");
  return Error::success();
}

Error driver::readBytes(StringRef text, std::optional<int64_t> &bytes) {
  const StringRef digits =
      text.take_while([](char c) { return isDigit(c) || c == '.'; });
  const double unit = StringSwitch<double>(text.substr(digits.size()).ltrim())
                          .CasesLower({"", "b"}, 1)
                          .CasesLower({"k", "kib"}, 0x1p10)
                          .CasesLower({"m", "mib"}, 0x1p20)
                          .CasesLower({"g", "gib"}, 0x1p30)
                          .CaseLower("kb", 1e3)
                          .CaseLower("mb", 1e6)
                          .CaseLower("gb", 1e9)
                          .Default(0);
  const std::optional<double> number = parseNumber(digits);
  if (!number || unit == 0 || *number * unit > 0x1p53 ||
      (unit == 1 && digits.contains('.')))
    return createStringError("expected a number of bytes, as in 65536, 64K, "
                             "1.5MiB or 200kB, but found '" +
                             text + "'");
  // 4.1MB is 4,100,000 bytes, although the product falls just short of that.
  bytes = static_cast<int64_t>(*number * unit * (1 + 0x1p-51));
  return Error::success();
}

static std::optional<float> parseFraction(StringRef text) {
  const auto [top, bottom] = text.split('/');
  double numerator = 0;
  double denominator = 1;
  if (top.getAsDouble(numerator) ||
      (text.contains('/') && bottom.getAsDouble(denominator)))
    return std::nullopt;
  const auto value = static_cast<float>(numerator / denominator);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

static std::optional<std::vector<codegen::ByteMapping>>
parseByteMappings(StringRef text) {
  const auto numbers = map_to_vector(split(text, ','), parseFraction);
  if (numbers.size() % 2 != 0 || is_contained(numbers, std::nullopt))
    return std::nullopt;
  std::vector<codegen::ByteMapping> mappings;
  for (size_t i = 0; i < numbers.size(); i += 2)
    mappings.push_back({*numbers[i], *numbers[i + 1]});
  return mappings;
}

Error driver::readByteInput(StringRef text, driver::EntryOptions &entries) {
  return readPin(text, "INPUT=SCALE,OFFSET, as in image=1/255,0", entries.bytes,
                 parseByteMappings);
}

static std::optional<codegen::RawCoding> parseRawCoding(StringRef text) {
  constexpr int maxExponent = 64;
  // posit<8,1> has a comma of its own.
  const size_t comma = text.find(',', text.contains('>') ? text.find('>') : 0);
  const auto format = expectedToOptional(
      quantizer::FormatRequest::parse(text.substr(0, comma)));
  const std::optional<float> scale =
      comma == StringRef::npos ? 1 : parseFraction(text.substr(comma + 1));
  int exponent = 0;
  if (!format || !format->es || !scale ||
      std::frexp(*scale, &exponent) != 0.5F || std::abs(exponent) > maxExponent)
    return std::nullopt;
  return codegen::RawCoding{{format->width, *format->es}, *scale};
}

Error driver::readRawTensor(StringRef text, driver::EntryOptions &entries) {
  return readPin(text,
                 "NAME=F[,SCALE] with a fixed format and a power of two, as in "
                 "image=posit8e0,1/4",
                 entries.raw, parseRawCoding);
}

Error driver::readStage(StringRef text, std::set<driver::Stage> &stages) {
  bool known = false;
  for (const driver::StageInfo &info : driver::allStages) {
    if (text == info.name || text == "all") {
      stages.insert(info.stage);
      known = true;
    }
  }
  if (known)
    return Error::success();
  return refuseName("stage", text, listStages());
}

std::string driver::listStages() {
  std::string list;
  for (const driver::StageInfo &info : driver::allStages)
    list += info.name.str() + ", ";
  return list + "or all";
}
