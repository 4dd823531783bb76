//===- Attention.h - Finds a softmax between two matrix products ----------===//

#ifndef PQ_DIALECT_NN_IR_ATTENTION_H
#define PQ_DIALECT_NN_IR_ATTENTION_H

#include "dialect/NN/IR/NNOps.h"

namespace pq::nn {

/// Two products in which a row of the second depends on just one row of the
/// first, through maps, reshapes and a softmax whose results nothing else
/// reads. The maps hold whatever scales, caps or masks the model has.
struct Attention {
  static std::optional<Attention> endingIn(mlir::Operation *op);

  /// Of queries and keys.
  MatMulOp scores;
  SoftmaxOp softmax;
  /// Of the softmax's weights and values.
  MatMulOp mixture;
  /// All of it but the mixture.
  llvm::SmallVector<mlir::Operation *> innerOps;
};

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_ATTENTION_H
