//===- Emphasis.h - What the leading scores are made of -------------------===//

#ifndef PQ_QUANTIZER_FIT_EMPHASIS_H
#define PQ_QUANTIZER_FIT_EMPHASIS_H

#include "quantizer/Measure/InputMoments.h"
#include "quantizer/Numerics/WeightMatrix.h"

namespace pq::quantizer {

/// Moments that differ from row to row. A row with errors e costs this much
/// more: the sum of `variances` e^2, and the square of the sum of `means` e.
struct Emphasis {
  WeightMatrix means;
  WeightMatrix variances;
};

/// Fits how `inputs` look to a row when its score leads. The weights are
/// divided by `shifts`, and the inputs multiplied, as for `moments`.
Emphasis findEmphasis(const WeightMatrix &weights, llvm::ArrayRef<int> shifts,
                      llvm::ArrayRef<float> inputs,
                      const InputMoments &moments);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_FIT_EMPHASIS_H
