//===- Attention.h - Attention, a few rows of scores at a time ------------===//

#ifndef PQ_CODEGEN_KERNELS_ATTENTION_H
#define PQ_CODEGEN_KERNELS_ATTENTION_H

#include "codegen/Elements/Evaluator.h"
#include "dialect/NN/IR/Attention.h"

namespace pq::codegen {

/// Stores `tensor`, which follows elementwise from the mixture, but for the
/// transpose `merge`, if that is not null.
void emitAttention(mlir::Value tensor, nn::Attention attention,
                   nn::TransposeOp merge, Buffer destination,
                   Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_ATTENTION_H
