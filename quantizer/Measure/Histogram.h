//===- Histogram.h - The distribution of a stream of floats ---------------===//

#ifndef PQ_QUANTIZER_MEASURE_HISTOGRAM_H
#define PQ_QUANTIZER_MEASURE_HISTOGRAM_H

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace pq::quantizer {

/// Bins floats by their top bits, so it needs no range in advance and its size
/// does not depend on how much it has seen.
class Histogram {
public:
  struct Bin {
    double centre;
    double width;
    double count;
  };

  /// How the values of one channel enter.
  struct Channel {
    float factor = 1;
    /// What each value counts for; positive.
    float weight = 1;
  };

  void add(llvm::ArrayRef<float> values) { add(values, {Channel{1, 1}}); }

  /// The values go through `channels` in turn, a whole number of times.
  void add(llvm::ArrayRef<float> values, llvm::ArrayRef<Channel> channels);

  /// Each value counts for its own weight, which is not negative.
  void addWeighted(llvm::ArrayRef<float> values, llvm::ArrayRef<float> weights);

  bool hasNaN() const;
  bool hasInfinity() const;

  /// The range of the values, widened to hold 0.
  float getMin() const;
  float getMax() const;

  /// The occupied bins of a finite stream, cut to its range. Zeros are left
  /// out, because every assignment stores them exactly.
  std::vector<Bin> getBins() const;

private:
  /// `forEach` passes each value and its weight to the function it is given.
  template <typename ForEach>
  void addAll(ForEach forEach);

  std::vector<double> counts;
  /// The bits of the largest magnitude of each sign.
  int32_t positivePeak = 0;
  int32_t negativePeak = 0;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_HISTOGRAM_H
