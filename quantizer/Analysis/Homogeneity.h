//===- Homogeneity.h - Where a channel's scale passes through a kernel ----===//

#ifndef PQ_QUANTIZER_ANALYSIS_HOMOGENEITY_H
#define PQ_QUANTIZER_ANALYSIS_HOMOGENEITY_H

#include "dialect/NN/IR/NNOps.h"

namespace pq::quantizer {

/// Whether multiplying an output channel of `contraction` by a positive number
/// does just that to the same channel of what its kernel stores, as it does
/// through ReLU, leaky ReLU and PReLU.
bool scalesStoredChannels(mlir::Operation *contraction);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_ANALYSIS_HOMOGENEITY_H
