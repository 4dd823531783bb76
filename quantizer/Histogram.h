//===- Histogram.h - The distribution of a stream of floats ---------------===//

#ifndef PQ_QUANTIZER_HISTOGRAM_H
#define PQ_QUANTIZER_HISTOGRAM_H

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

  void add(llvm::ArrayRef<float> values);

  bool hasNaN() const;
  bool hasInfinity() const;

  /// The range of the values, widened to hold 0.
  float getMin() const;
  float getMax() const;

  /// The occupied bins of a finite stream, cut to its range. Zeros are left
  /// out, because every assignment stores them exactly.
  std::vector<Bin> getBins() const;

private:
  std::vector<uint64_t> counts;
  /// The bits of the largest magnitude of each sign.
  int32_t positivePeak = 0;
  int32_t negativePeak = 0;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_HISTOGRAM_H
