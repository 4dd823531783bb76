//===- Intervals.cpp - 95% confidence intervals on paired differences -----===//

#include "eval/Intervals.h"

#include <array>
#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// The 97.5th percentile of the normal distribution.
static constexpr double z = 1.959963984540054;

void PairedCounts::add(bool referencePasses, bool passes) {
  ++trials;
  both += referencePasses && passes ? 1 : 0;
  gained += !referencePasses && passes ? 1 : 0;
  lost += referencePasses && !passes ? 1 : 0;
}

double PairedCounts::getPercent() const {
  return 100.0 * static_cast<double>(both + gained) /
         static_cast<double>(trials);
}

double PairedCounts::getReferencePercent() const {
  return 100.0 * static_cast<double>(both + lost) / static_cast<double>(trials);
}

double PairedCounts::getChange() const {
  return 100.0 * static_cast<double>(gained - lost) /
         static_cast<double>(trials);
}

/// Whether the score test accepts that the true change is `change`.
static bool isPlausible(const PairedCounts &counts, double change) {
  const auto trials = static_cast<double>(counts.trials);
  const auto gained = static_cast<double>(counts.gained);
  const auto lost = static_cast<double>(counts.lost);
  // The likeliest rate of losses under that change solves a quadratic.
  const double a = 2 * trials;
  const double b = ((a - gained + lost) * change) - gained - lost;
  const double c = -lost * change * (1 - change);
  const double rate =
      (std::sqrt(std::max(0.0, (b * b) - (4 * a * c))) - b) / (2 * a);
  const double excess = gained - lost - (trials * change);
  return excess * excess <=
         z * z * trials * ((2 * rate) + (change * (1 - change)));
}

Interval PairedCounts::getInterval() const {
  auto findLimit = [&](double outside) {
    double inside = getChange() / 100;
    for (int step = 0; step < 60; ++step) {
      const double middle = (inside + outside) / 2;
      (isPlausible(*this, middle) ? inside : outside) = middle;
    }
    return 100 * inside;
  };
  return {findLimit(-1), findLimit(1)};
}

/// The 97.5th percentile of Student's distribution, to three decimals.
static double getStudentQuantile(int64_t freedom) {
  constexpr std::array first = {12.7062, 4.3027, 3.1824, 2.7764, 2.5706};
  if (freedom <= std::ssize(first))
    return first[freedom - 1];
  // The Cornish-Fisher expansion about `z`.
  const double x = 1 / static_cast<double>(freedom);
  return z +
         (x * (2.37227 + (x * (2.82250 + (x * (2.55585 + (x * 1.58953)))))));
}

void GroupedMean::add(double sum, int64_t items) {
  if (items == 0)
    return;
  const auto count = static_cast<double>(items);
  ++groups;
  sums += sum;
  counts += count;
  squaredSums += sum * sum;
  squaredCounts += count * count;
  products += sum * count;
}

std::optional<Interval> GroupedMean::getInterval() const {
  const double mean = getMean();
  if (groups < 2 || !std::isfinite(mean))
    return std::nullopt;
  const double residuals = std::max(0.0, squaredSums - (2 * mean * products) +
                                             (mean * mean * squaredCounts));
  const auto size = static_cast<double>(groups);
  const double margin = getStudentQuantile(groups - 1) *
                        std::sqrt(residuals * size / (size - 1)) / counts;
  return Interval{mean - margin, mean + margin};
}
