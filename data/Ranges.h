//===- Ranges.h - The range of the calibration data, and checks -----------===//

#ifndef PQ_DATA_RANGES_H
#define PQ_DATA_RANGES_H

#include "data/SampleSource.h"
#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/ADT/ArrayRef.h"

#include <cmath>
#include <map>
#include <set>

namespace pq::eval {

/// The lowest and the highest.
using Range = std::pair<double, double>;
/// By the names of inputs.
using Ranges = std::map<std::string, Range>;

/// Measures the finite values of one input.
class RangeMeter {
public:
  void add(llvm::ArrayRef<double> sample);

  /// Round numbers around the values, which are fit to be stored: the true ends
  /// are a sample's. Absent if even these would give a sample away, and for a
  /// constant, which gives no scale to go by.
  std::optional<Range> getOutline() const;

private:
  Range range = {INFINITY, -INFINITY};
  int64_t values = 0;
  /// Of the first few samples that differ.
  std::set<size_t> hashes;
};

/// Holds samples to the ranges that calibration saw.
class RangeCheck {
public:
  RangeCheck(const Ranges &calibrated, llvm::ArrayRef<TensorSpec> inputs);

  void add(const Sample &sample, int64_t index);

  /// Each has the figures on a second line.
  std::vector<std::string> getWarnings() const;

private:
  struct Input {
    size_t index;
    TensorSpec spec;
    Range calibrated;
    Range seen = {INFINITY, -INFINITY};
    int64_t values = 0;
    int64_t outliers = 0;
    double worstExcess = 0;
    int64_t worstSample = 0;
  };

  std::vector<Input> inputs;
};

} // namespace pq::eval

#endif // PQ_DATA_RANGES_H
