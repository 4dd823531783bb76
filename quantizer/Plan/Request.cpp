//===- Request.cpp - The formats that a user asks for ---------------------===//

#include "quantizer/Plan/Request.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

/// What the 2022 Standard fixes for every width.
static constexpr unsigned standardEs = 2;

static bool consumeNumber(StringRef &text, unsigned &number) {
  text = text.ltrim(' ');
  bool found = !text.consumeInteger(10, number);
  text = text.ltrim(' ');
  return found;
}

static std::optional<FormatRequest> parsePosit(StringRef text) {
  FormatRequest request{FormatRequest::Kind::Posit};
  bool valid = false;
  if (text.consume_front("posit<")) {
    valid = consumeNumber(text, request.width) && text.consume_front(",") &&
            consumeNumber(text, request.es.emplace()) &&
            text.consume_front(">");
  } else if (text.consume_front("posit")) {
    request.es = standardEs;
    valid = consumeNumber(text, request.width) &&
            (!text.consume_front("e") || consumeNumber(text, *request.es));
  } else {
    valid = consumeNumber(text, request.width);
  }
  if (!valid || !text.empty())
    return std::nullopt;
  return request;
}

Expected<FormatRequest> FormatRequest::parse(StringRef text) {
  if (text == "fp32")
    return FormatRequest{Kind::Float};
  std::optional<FormatRequest> request = parsePosit(text);
  if (!request)
    return createStringError(
        "'" + text +
        "' is not a format: expected a width such as 8, a posit such as "
        "posit8e1, posit<8,1> or posit8, or fp32");
  PositFormat format{request->width, request->es.value_or(0)};
  if (const char *reason = format.whyInvalid())
    return createStringError("'" + text + "' is not a valid format: " + reason);
  return *request;
}

double quantizer::getHiddenNoiseLimit(double minSqnr) {
  constexpr double holdingDb = 25;
  constexpr double slackDb = 10;
  return std::pow(10, (slackDb - std::min(minSqnr, holdingDb)) / 10);
}

Error Core::checkTakes(unsigned width, std::optional<unsigned> es,
                       const Twine &subject) const {
  const unsigned narrowest = std::max(PositFormat::minWidth, format.es + 2);
  if (es.value_or(format.es) == format.es && width >= narrowest &&
      width <= format.width)
    return Error::success();
  const std::string asked = es ? formatv("posit<{0},{1}>", width, *es).str()
                               : formatv("{0} bits wide", width).str();
  return createStringError(formatv(
      "{0} is {1}, but the target's posit hardware computes in posit<{2},{3}>: "
      "it takes es = {3} at {4} to {2} bits, or fp32",
      subject.str(), asked, format.width, format.es, narrowest));
}

StringRef quantizer::toString(Rounding rounding) {
  return rounding == Rounding::Nearest ? "nearest" : "truncate";
}

Expected<Rounding> quantizer::parseRounding(StringRef text) {
  for (Rounding rounding : {Rounding::Nearest, Rounding::Truncate})
    if (text == toString(rounding))
      return rounding;
  return createStringError(
      "'" + text + "' is not a rounding mode: expected nearest or truncate");
}

Preference Request::getPreference() const {
  const bool isNamed =
      namesFormat() || budget.limitsAccuracy() || budget.limitsSize();
  return preference.value_or(isNamed ? Preference::Accuracy
                                     : Preference::Balanced);
}
