//===- InputRounding.h - Where a product may round its input --------------===//

#ifndef PQ_QUANTIZER_CHOOSE_INPUTROUNDING_H
#define PQ_QUANTIZER_CHOOSE_INPUTROUNDING_H

#include "quantizer/Measure/InputMoments.h"
#include "quantizer/Numerics/WeightMatrix.h"

namespace pq::quantizer {

/// Whether rounding each row of the input of `weight` to int16 would add far
/// less noise than 8-bit weights do. With no `moments`, the weights alone tell.
bool toleratesRoundedInput(const WeightMatrix &weight,
                           const std::optional<InputMoments> &moments);

/// About the noise that rounding its input to bytes gives a layer's results, as
/// a share of their signal.
double estimateByteInputNoise(const WeightMatrix &weight,
                              const InputMoments &moments);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CHOOSE_INPUTROUNDING_H
