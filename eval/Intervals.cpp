//===- Intervals.cpp - 95% confidence intervals on paired differences -----===//

#include "eval/Intervals.h"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/tools/roots.hpp>

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// The upper end of a two-sided 95% interval.
static constexpr double upperTail = 0.975;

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
  const double z = quantile(boost::math::normal(), upperTail);
  const double excess = gained - lost - (trials * change);
  return excess * excess <=
         z * z * trials * ((2 * rate) + (change * (1 - change)));
}

Interval PairedCounts::getInterval() const {
  const double estimate = getChange() / 100;
  auto findLimit = [&](double end) {
    if (end == estimate)
      return 100 * end;
    auto getSign = [&](double change) {
      return change == estimate || (change != end && isPlausible(*this, change))
                 ? -1.0
                 : 1.0;
    };
    return 100 * boost::math::tools::bisect(
                     getSign, std::min(end, estimate), std::max(end, estimate),
                     boost::math::tools::eps_tolerance<double>())
                     .first;
  };
  return {findLimit(-1), findLimit(1)};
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
  const double margin = quantile(boost::math::students_t(size - 1), upperTail) *
                        std::sqrt(residuals * size / (size - 1)) / counts;
  return Interval{mean - margin, mean + margin};
}
