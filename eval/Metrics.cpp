//===- Metrics.cpp - How far one stream of numbers is from another --------===//

#include "eval/Metrics.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <limits>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr double infinity = std::numeric_limits<double>::infinity();

std::optional<int64_t> eval::findTop(ArrayRef<double> scores) {
  if (scores.empty() ||
      any_of(scores, [](double score) { return std::isnan(score); }))
    return std::nullopt;
  return max_element(scores) - scores.begin();
}

void ErrorMeter::add(ArrayRef<double> reference, ArrayRef<double> values) {
  assert(reference.size() == values.size());
  // Local sums stay in registers, and lose less over a long stream.
  double addedSignal = 0;
  double addedNoise = 0;
  double largest = largestError;
  for (size_t i = 0; i < values.size(); ++i) {
    const double error = std::abs(values[i] - reference[i]);
    if (std::isfinite(error)) {
      addedSignal += reference[i] * reference[i];
      addedNoise += error * error;
      largest = std::max(largest, error);
    } else if (std::isnan(values[i])) {
      ++nans;
      mismatches += std::isnan(reference[i]) ? 0 : 1;
    } else if (values[i] != reference[i]) {
      ++mismatches;
    }
  }
  signal += addedSignal;
  noise += addedNoise;
  largestError = largest;
}

double ErrorMeter::getDecibels() const {
  if (isExact())
    return infinity;
  if (mismatches != 0 || signal == 0)
    return -infinity;
  return 10 * std::log10(signal / noise);
}

double ErrorMeter::getLargestError() const {
  return mismatches == 0 ? largestError : infinity;
}
