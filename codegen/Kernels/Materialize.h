//===- Materialize.h - Stores any tensor of a kernel ----------------------===//

#ifndef PQ_CODEGEN_KERNELS_MATERIALIZE_H
#define PQ_CODEGEN_KERNELS_MATERIALIZE_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// Writes `tensor` to `destination`. What it depends on that cannot be computed
/// an element at a time goes to scratch memory first, unrounded.
void materialize(mlir::Value tensor, Buffer destination, Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_MATERIALIZE_H
