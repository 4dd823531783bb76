//===- Materialize.h - Stores any tensor of a kernel ----------------------===//

#ifndef PQ_CODEGEN_KERNELS_MATERIALIZE_H
#define PQ_CODEGEN_KERNELS_MATERIALIZE_H

#include "codegen/Elements/Evaluator.h"
#include "dialect/NN/IR/Attention.h"

namespace pq::codegen {

const KernelArithmetic &getArithmetic(const Target &target);

/// Writes `tensor` to `destination`. What it depends on that cannot be computed
/// an element at a time goes to scratch memory first, unrounded.
void materialize(mlir::Value tensor, Buffer destination, Evaluator &evaluator);

// It chooses among these, and the arithmetic's contraction.

/// Stores a kernel's result, and leaves out what `posit-skip-branches` has
/// found that a call may not need.
void materialize(nn::KernelOp kernel, Evaluator &evaluator);

/// Emits elementwise work, data movement, pools, reductions, softmax and norms.
/// `ops` are those that `tensor` is computed by, in order.
void emitLoopNest(mlir::Value tensor, llvm::ArrayRef<mlir::Operation *> ops,
                  Buffer destination, Evaluator &evaluator);

/// Stores `tensor`, which follows elementwise from the mixture, but for the
/// transpose `merge`, if that is not null.
void emitAttention(mlir::Value tensor, nn::Attention attention,
                   nn::TransposeOp merge, Buffer destination,
                   Evaluator &evaluator);

/// Stores the result of an op for which nn::isSequential holds.
void emitSequential(mlir::Operation *op, Buffer destination,
                    Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_MATERIALIZE_H
