//===- Metrics.h - How far one stream of numbers is from another ----------===//

#ifndef PQ_EVAL_METRICS_H
#define PQ_EVAL_METRICS_H

#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace pq::eval {

/// The first position of the largest score. Scores with a NaN choose nothing.
std::optional<int64_t> findTop(llvm::ArrayRef<double> scores);

/// Accumulates the error of values against their reference, in constant memory.
class ErrorMeter {
public:
  void add(llvm::ArrayRef<double> reference, llvm::ArrayRef<double> values);

  /// Faster, and good to about six digits for a run of a thousand.
  void addFloats(llvm::ArrayRef<float> reference, llvm::ArrayRef<float> values);

  /// Adds all that `other` has seen.
  void merge(const ErrorMeter &other);

  /// 10 log10(sum of reference squared / sum of error squared). It is infinity
  /// if there is no error, and minus infinity if there is a non-finite mismatch
  /// or an error in an all-zero reference.
  double getDecibels() const;

  /// Of the angle between the two streams. It is 1 if they are equal, and
  /// otherwise NaN if either is all zeros or there is a non-finite mismatch.
  double getCosine() const;

  /// Infinity if there is a non-finite mismatch.
  double getLargestError() const;

  /// Whether it was never marked, nor merged with one that was.
  bool isUnused() const { return !isUsed; }
  void markUsed() { isUsed = true; }

  bool isExact() const { return largestError == 0 && mismatches == 0; }

  /// The values that are NaN, whether or not their reference is.
  int64_t getNaNs() const { return nans; }

  /// The places where either side is NaN or infinite and the other differs.
  int64_t getNonFiniteMismatches() const { return mismatches; }

private:
  /// Adds the start of a run, and returns how many: none if sums in `T` would
  /// not be sound.
  template <typename T>
  size_t addInLanes(llvm::ArrayRef<T> reference, llvm::ArrayRef<T> values);
  void addWithNonFinite(llvm::ArrayRef<double> reference,
                        llvm::ArrayRef<double> values);

  double signal = 0;
  /// The sum of the values squared.
  double energy = 0;
  double noise = 0;
  double largestError = 0;
  int64_t nans = 0;
  int64_t mismatches = 0;
  bool isUsed = false;
};

} // namespace pq::eval

#endif // PQ_EVAL_METRICS_H
