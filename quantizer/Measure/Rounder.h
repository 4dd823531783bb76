//===- Rounder.h - Rounds an activation in a simulation -------------------===//

#ifndef PQ_QUANTIZER_MEASURE_ROUNDER_H
#define PQ_QUANTIZER_MEASURE_ROUNDER_H

#include "quantizer/Numerics/Grid.h"
#include "quantizer/Plan/Assignment.h"

namespace pq::quantizer {

/// Gives floats the values that storing and loading them would.
class Rounder {
public:
  /// `shifts` go along the last axis.
  Rounder(const Encoding &encoding, llvm::ArrayRef<int> shifts);
  explicit Rounder(const Assignment &assignment);

  /// Only a block format needs the length of the last axis.
  void round(llvm::MutableArrayRef<float> values, int64_t rowLength = 0) const;

private:
  struct Channel {
    float scale;
    float reciprocal;
  };

  void roundBlock(llvm::MutableArrayRef<float> block, size_t first) const;

  Grid grid;
  float offset;
  std::vector<Channel> channels;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_ROUNDER_H
