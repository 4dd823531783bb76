//===- Logarithm.h - Logarithms of values that would underflow ------------===//

#ifndef PQ_IMPORTER_OPS_LOGARITHM_H
#define PQ_IMPORTER_OPS_LOGARITHM_H

#include "importer/Convert/TensorBuilder.h"

namespace pq::importer {

/// The logarithm of floats. Where they are made of exponentials, as a softmax
/// is, it is computed from the exponents, so that nothing underflows.
Tensor takeLogarithm(TensorBuilder &b, Tensor x);

/// The logarithm of the sum of the exponentials. The axes keep size 1.
Tensor logSumExp(TensorBuilder &b, Tensor x, llvm::ArrayRef<int64_t> axes);

} // namespace pq::importer

#endif // PQ_IMPORTER_OPS_LOGARITHM_H
