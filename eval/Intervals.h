//===- Intervals.h - 95% confidence intervals on paired differences -------===//

#ifndef PQ_EVAL_INTERVALS_H
#define PQ_EVAL_INTERVALS_H

#include <cstdint>
#include <optional>

namespace pq::eval {

struct Interval {
  double low = 0;
  double high = 0;
};

/// How often a build and its reference pass one test on the same samples.
struct PairedCounts {
  int64_t trials = 0;
  int64_t both = 0;
  /// The trials that only the build passes.
  int64_t gained = 0;
  /// The trials that only the reference passes.
  int64_t lost = 0;

  void add(bool referencePasses, bool passes);

  // These need a trial.

  double getPercent() const;
  double getReferencePercent() const;
  /// The build's share less the reference's, in points.
  double getChange() const;
  /// Tango's score interval on the change, which stays sound when the two
  /// seldom or never differ.
  Interval getInterval() const;
};

/// The mean of a difference over items that come in independent groups, as
/// tokens come in samples.
class GroupedMean {
public:
  /// Adds a group: the sum of its differences, and its number of items.
  void add(double sum, int64_t items);

  double getMean() const { return sums / counts; }
  /// Student's interval for a ratio estimator. It needs two groups.
  std::optional<Interval> getInterval() const;

private:
  int64_t groups = 0;
  double sums = 0;
  double counts = 0;
  double squaredSums = 0;
  double squaredCounts = 0;
  double products = 0;
};

} // namespace pq::eval

#endif // PQ_EVAL_INTERVALS_H
