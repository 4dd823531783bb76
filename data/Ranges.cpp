//===- Ranges.cpp - The range of the calibration data, and checks ---------===//

#include "data/Ranges.h"

#include "data/Elements.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// Among so many, a range says little of any one.
static constexpr int64_t crowd = 16;

static double getSpan(const Range &range) { return range.second - range.first; }

static void widen(Range &range, ArrayRef<double> values) {
  for (double value : values)
    if (std::isfinite(value))
      range = {std::min(range.first, value), std::max(range.second, value)};
}

void RangeMeter::add(ArrayRef<double> sample) {
  widen(range, sample);
  values += std::ssize(sample);
  if (std::ssize(hashes) < crowd)
    hashes.insert(
        hash_value(StringRef(reinterpret_cast<const char *>(sample.data()),
                             sample.size() * sizeof(double))));
}

std::optional<Range> RangeMeter::getOutline() const {
  const auto [lowest, highest] = range;
  const double span = getSpan(range);
  // A narrow range would give the leading digits of all that lies in it.
  const bool isNarrow = 2 * span < std::max(-lowest, highest);
  if (span <= 0 || values < crowd || (isNarrow && std::ssize(hashes) < crowd))
    return std::nullopt;
  const double step = std::ldexp(1.0, std::ilogb(span) - 2);
  const Range outline = {std::floor(lowest / step) * step,
                         std::ceil(highest / step) * step};
  if (!std::isfinite(getSpan(outline)))
    return std::nullopt;
  return outline;
}

RangeCheck::RangeCheck(const Ranges &calibrated, ArrayRef<TensorSpec> inputs) {
  for (auto [index, spec] : enumerate(inputs))
    if (auto range = calibrated.find(spec.name);
        range != calibrated.end() && getSpan(range->second) > 0)
      this->inputs.push_back({index, spec, range->second});
}

void RangeCheck::add(const Sample &sample, int64_t index) {
  for (Input &input : inputs) {
    const std::vector<double> values =
        toDoubles(input.spec.type, sample.inputs[input.index]);
    widen(input.seen, values);
    input.values += std::ssize(values);
    const auto [lowest, highest] = input.calibrated;
    for (double value : values) {
      const double excess = std::max(lowest - value, value - highest);
      if (excess <= (highest - lowest) / 2 || !std::isfinite(value))
        continue;
      ++input.outliers;
      if (excess > input.worstExcess) {
        input.worstExcess = excess;
        input.worstSample = index;
      }
    }
  }
}

static std::string formatRange(const Range &range) {
  std::string text;
  raw_string_ostream(text) << format("%.6g to %.6g", range.first, range.second);
  return text;
}

std::vector<std::string> RangeCheck::getWarnings() const {
  std::vector<std::string> warnings;
  for (const Input &input : inputs) {
    auto warn = [&](StringRef finding, const std::string &place) {
      warnings.push_back(formatv(
          "input '{0}' {1} the calibrated range. Is the preprocessing the "
          "same?\nIt spans {2}{3}, and calibration saw about {4}.",
          input.spec.name, finding, formatRange(input.seen), place,
          formatRange(input.calibrated)));
    };
    const double span = getSpan(input.calibrated);
    const double seenSpan = getSpan(input.seen);
    // The tails of any distribution reach a little further in other samples.
    if (input.outliers * 50 > input.values || input.worstExcess > 8 * span)
      warn("lies far outside",
           ", with the worst in sample " + std::to_string(input.worstSample));
    else if (input.values >= 100 && seenSpan > 0 && seenSpan * 50 < span)
      warn("fills little of", "");
  }
  return warnings;
}
