//===- Values.cpp - Reads the values of options ---------------------------===//

#include "driver/Options/Values.h"

#include "support/Spelling.h"

#include "llvm/ADT/StringSwitch.h"

#include <charconv>
#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::driver;

Error driver::refuseValue(const Twine &form, StringRef text) {
  return createStringError("expected " + form + ", but found '" + text + "'");
}

std::optional<int64_t> driver::parseSize(StringRef text) {
  int64_t size = 0;
  if (text.getAsInteger(10, size) || size < 0)
    return std::nullopt;
  return size;
}

std::optional<importer::SizeRange> driver::parseRange(StringRef text) {
  const auto [first, second] = text.split("..");
  const std::optional<int64_t> least = parseSize(first);
  const std::optional<int64_t> most = parseSize(second);
  if (!least || !most || *least > *most)
    return std::nullopt;
  return std::pair(*least, *most);
}

Expected<int64_t> driver::parseContext(StringRef text) {
  const int64_t tokens = parseSize(text).value_or(0);
  if (tokens < 2)
    return refuseValue("a number of tokens, from 2 up", text);
  return tokens;
}

std::optional<std::vector<int64_t>> driver::parseShape(StringRef text) {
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
      return refuseValue("NAME[,NAME]", text);
    if (is_contained(outputs, name))
      return createStringError("'" + name + "' is given twice");
    outputs.push_back(name);
  }
  return Error::success();
}

Error driver::readColumns(StringRef text, std::vector<std::string> &columns) {
  for (const StringRef name : split(text, ','))
    if (!name.empty())
      columns.push_back(name.str());
  return Error::success();
}

Error driver::readState(StringRef text, eval::StateNames &states) {
  const auto [output, input] = text.rsplit('=');
  if (output.empty() || input.empty())
    return refuseValue("OUTPUT=INPUT, as in h_next=h", text);
  if (states.try_emplace(input.str(), output).first->second != output)
    return createStringError("'" + input + "' is fed by two different outputs");
  return Error::success();
}

Error driver::readOverride(StringRef text,
                           std::vector<quantizer::Override> &overrides) {
  const auto [pattern, formatText] = text.rsplit('=');
  if (pattern.empty() || formatText.empty())
    return refuseValue("PATTERN=F, as in 'conv1*=16'", text);
  auto format = quantizer::FormatRequest::parse(formatText);
  if (!format)
    return format.takeError();
  overrides.push_back({pattern.str(), *format});
  return Error::success();
}

Expected<PositFormat> driver::parsePosit(StringRef text) {
  auto request = quantizer::FormatRequest::parse(text);
  if (!request)
    return request.takeError();
  if (!request->es)
    return refuseValue("a posit with its es, such as posit8e0 or posit16",
                       text);
  return PositFormat{request->width, *request->es};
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

Expected<std::vector<quantizer::Baseline>>
driver::parseBaselines(StringRef text) {
  std::vector<quantizer::Baseline> baselines;
  if (text == "none")
    return baselines;
  for (StringRef name : split(text, ',')) {
    name = name.trim(' ');
    const std::vector<quantizer::Baseline> all = quantizer::listAllBaselines();
    const std::optional<quantizer::Baseline> one =
        quantizer::Baseline::parse(name);
    if (!one && name != "all")
      return refuseValue(
          "none, all, or some of " +
              join(map_range(all, [](auto each) { return toString(each); }),
                   ", ") +
              ", each alone or as WEIGHTS/ACTIVATIONS",
          name);
    for (const quantizer::Baseline baseline :
         one ? ArrayRef(*one) : ArrayRef(all))
      if (!is_contained(baselines, baseline))
        baselines.push_back(baseline);
  }
  return baselines;
}

static Expected<quantizer::FormatRequest> parseSweptFormat(StringRef text) {
  if (text == "auto")
    return quantizer::FormatRequest();
  return quantizer::FormatRequest::parse(text);
}

static Error readSweepEntry(StringRef text, SweepEntry &entry) {
  entry.name = text;
  const auto [weights, activations] = text.split('/');
  if (Error error = parseSweptFormat(weights).moveInto(entry.weights))
    return error;
  return parseSweptFormat(text.contains('/') ? activations : weights)
      .moveInto(entry.activations);
}

Error driver::readSweepEntries(StringRef text,
                               std::vector<SweepEntry> &entries) {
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

Expected<double> driver::parsePoints(StringRef text) {
  const std::optional<double> points = parseNumber(text);
  if (!points || *points < 0 || *points > 100)
    return refuseValue("points of top-1 from 0 to 100, as in 0.5", text);
  return *points;
}

Expected<double> driver::parseDecibels(StringRef text) {
  if (const std::optional<double> decibels = parseNumber(text))
    return *decibels;
  return refuseValue("a number of dB, as in 30", text);
}

Expected<int64_t> driver::parseBytes(StringRef text) {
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
    return refuseValue("a number of bytes, as in 65536, 64K, 1.5MiB or 200kB",
                       text);
  // 4.1MB is 4,100,000 bytes, although the product falls just short of that.
  return static_cast<int64_t>(*number * unit * (1 + 0x1p-51));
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

std::optional<std::vector<codegen::ByteMapping>>
driver::parseByteMappings(StringRef text) {
  const auto numbers = map_to_vector(split(text, ','), parseFraction);
  if (numbers.size() % 2 != 0 || is_contained(numbers, std::nullopt))
    return std::nullopt;
  std::vector<codegen::ByteMapping> mappings;
  for (size_t i = 0; i < numbers.size(); i += 2)
    mappings.push_back({*numbers[i], *numbers[i + 1]});
  return mappings;
}

std::optional<codegen::RawCoding> driver::parseRawCoding(StringRef text) {
  constexpr int maxExponent = 64;
  // posit<8,1> has a comma of its own.
  const size_t comma = text.find(',', text.contains('>') ? text.find('>') : 0);
  const auto format = expectedToOptional(parsePosit(text.substr(0, comma)));
  const std::optional<float> scale =
      comma == StringRef::npos ? 1 : parseFraction(text.substr(comma + 1));
  int exponent = 0;
  if (!format || !scale || std::frexp(*scale, &exponent) != 0.5F ||
      std::abs(exponent) > maxExponent)
    return std::nullopt;
  return codegen::RawCoding{*format, *scale};
}

Error driver::readStage(StringRef text, std::set<Stage> &stages) {
  bool known = false;
  for (const StageInfo &info : allStages) {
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
  for (const StageInfo &info : allStages)
    list += info.name.str() + ", ";
  return list + "or all";
}
