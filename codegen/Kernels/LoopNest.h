//===- LoopNest.h - Stores a tensor element by element --------------------===//

#ifndef PQ_CODEGEN_KERNELS_LOOPNEST_H
#define PQ_CODEGEN_KERNELS_LOOPNEST_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// Emits elementwise work, data movement, pools, reductions, softmax and norms.
/// `ops` are those that `tensor` is computed by, in order.
void emitLoopNest(mlir::Value tensor, llvm::ArrayRef<mlir::Operation *> ops,
                  Buffer destination, Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_LOOPNEST_H
