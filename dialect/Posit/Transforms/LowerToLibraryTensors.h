//===- LowerToLibraryTensors.h - Loops for ops on whole tensors -----------===//

#ifndef PQ_DIALECT_POSIT_TRANSFORMS_LOWERTOLIBRARYTENSORS_H
#define PQ_DIALECT_POSIT_TRANSFORMS_LOWERTOLIBRARYTENSORS_H

#include "mlir/IR/Operation.h"

namespace pq::posit {

/// Rewrites the tensor ops that upstream cannot, as they are not elementwise,
/// into ops on scalars: `quantize`, `dequantize` and `quire_mul_add`.
void expandTensorOps(mlir::Operation *root);

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_TRANSFORMS_LOWERTOLIBRARYTENSORS_H
