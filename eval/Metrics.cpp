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
  // Sums in separate lanes, with no branch, let the compiler use vectors.
  constexpr size_t lanes = 4;
  using Lanes = std::array<double, lanes>;
  Lanes signals{};
  Lanes energies{};
  Lanes noises{};
  Lanes largest{};
  size_t done = 0;
  for (; done + lanes <= values.size(); done += lanes) {
    for (size_t lane = 0; lane < lanes; ++lane) {
      const double expected = reference[done + lane];
      const double value = values[done + lane];
      const double error = std::abs(value - expected);
      signals[lane] += expected * expected;
      energies[lane] += value * value;
      noises[lane] += error * error;
      largest[lane] = largest[lane] > error ? largest[lane] : error;
    }
  }
  if (std::isfinite(sum_of(noises))) {
    signal += sum_of(signals);
    energy += sum_of(energies);
    noise += sum_of(noises);
    largestError = std::max(largestError, *max_element(largest));
  } else {
    done = 0;
  }
  addWithNonFinite(reference.drop_front(done), values.drop_front(done));
}

void ErrorMeter::addWithNonFinite(ArrayRef<double> reference,
                                  ArrayRef<double> values) {
  for (auto [expected, value] : zip_equal(reference, values)) {
    const double error = std::abs(value - expected);
    if (std::isfinite(error)) {
      signal += expected * expected;
      energy += value * value;
      noise += error * error;
      largestError = std::max(largestError, error);
    } else if (std::isnan(value)) {
      ++nans;
      mismatches += std::isnan(expected) ? 0 : 1;
    } else if (value != expected) {
      ++mismatches;
    }
  }
}

double ErrorMeter::getCosine() const {
  if (isExact())
    return 1;
  if (mismatches != 0 || signal == 0 || energy == 0)
    return std::numeric_limits<double>::quiet_NaN();
  const double product = (signal + energy - noise) / 2;
  return std::clamp(product / std::sqrt(signal * energy), -1.0, 1.0);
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
