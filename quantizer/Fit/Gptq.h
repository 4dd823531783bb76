//===- Gptq.h - Rounds weights by GPTQ, and corrects biases ---------------===//

#ifndef PQ_QUANTIZER_FIT_GPTQ_H
#define PQ_QUANTIZER_FIT_GPTQ_H

#include "quantizer/Fit/Emphasis.h"
#include "quantizer/Fit/Search.h"

namespace pq::quantizer {

/// Moves each weight to its nearest value under `encoding`.
void roundToNearest(WeightMatrix &matrix, const Encoding &encoding);

/// Moves each weight to a value under `encoding`, for the least error in the
/// products with inputs of these moments. Zeros stay. It may raise or lower a
/// row's scales, as far as `kind` allows.
void roundByGptq(WeightMatrix &matrix, Encoding &encoding, ScaleKind kind,
                 const InputMoments &moments,
                 const Emphasis *emphasis = nullptr);

/// What to add to each row's bias to undo the mean error of its product.
std::vector<float> findBiasCorrection(const WeightMatrix &exact,
                                      const WeightMatrix &rounded,
                                      const InputMoments &moments);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_FIT_GPTQ_H
