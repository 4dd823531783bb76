//===- Metrics.cpp - How far one stream of numbers is from another --------===//

#include "eval/Metrics.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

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

template <typename T>
size_t ErrorMeter::addInLanes(ArrayRef<T> reference, ArrayRef<T> values) {
  assert(reference.size() == values.size());
  // Sums in separate lanes, with no branch, let the compiler use vectors.
  constexpr size_t lanes = 32 / sizeof(T);
  using Lanes = std::array<T, lanes>;
  Lanes signals{};
  Lanes energies{};
  Lanes noises{};
  Lanes largest{};
  size_t done = 0;
  for (; done + lanes <= values.size(); done += lanes) {
    for (size_t lane = 0; lane < lanes; ++lane) {
      const T expected = reference[done + lane];
      const T value = values[done + lane];
      const T error = std::abs(value - expected);
      signals[lane] += expected * expected;
      energies[lane] += value * value;
      noises[lane] += error * error;
      largest[lane] = largest[lane] > error ? largest[lane] : error;
    }
  }
  const T worst = *max_element(largest);
  // Squares that underflowed count for nothing beside a sum this large.
  constexpr T tiny = std::numeric_limits<T>::min() * T(0x1p40);
  if (!std::isfinite(sum_of(signals) + sum_of(energies) + sum_of(noises)) ||
      sum_of(signals) < tiny || (worst != 0 && sum_of(noises) < tiny))
    return 0;
  signal += sum_of(signals);
  energy += sum_of(energies);
  noise += sum_of(noises);
  largestError = std::max<double>(largestError, worst);
  return done;
}

void ErrorMeter::add(ArrayRef<double> reference, ArrayRef<double> values) {
  const size_t done = addInLanes(reference, values);
  addWithNonFinite(reference.drop_front(done), values.drop_front(done));
}

void ErrorMeter::addFloats(ArrayRef<float> reference, ArrayRef<float> values) {
  const size_t done = addInLanes(reference, values);
  add(SmallVector<double, 8>(reference.drop_front(done)),
      SmallVector<double, 8>(values.drop_front(done)));
}

void ErrorMeter::merge(const ErrorMeter &other) {
  isUsed |= other.isUsed;
  signal += other.signal;
  energy += other.energy;
  noise += other.noise;
  largestError = std::max(largestError, other.largestError);
  nans += other.nans;
  mismatches += other.mismatches;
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
