//===- Builders.h - Creates nn ops and infers their types -----------------===//

#ifndef PQ_DIALECT_NN_IR_BUILDERS_H
#define PQ_DIALECT_NN_IR_BUILDERS_H

#include "dialect/NN/IR/NNOps.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace pq::nn {

using ScalarBody = llvm::function_ref<mlir::Value(mlir::ImplicitLocOpBuilder &,
                                                  mlir::ValueRange)>;

/// Maps `body` over inputs of one rank whose sizes broadcast together.
mlir::Value createMap(mlir::ImplicitLocOpBuilder &b, mlir::ValueRange inputs,
                      ScalarBody body);

/// Maps one scalar op, such as arith::AddFOp, over `inputs`.
template <typename ScalarOp>
mlir::Value createMap(mlir::ImplicitLocOpBuilder &b, mlir::ValueRange inputs) {
  return createMap(
      b, inputs, [](mlir::ImplicitLocOpBuilder &inner, mlir::ValueRange args) {
        return ScalarOp::create(inner, args[0].getType(), args).getResult();
      });
}

// Each of these returns its input where the op would change nothing.

mlir::Value createReshape(mlir::ImplicitLocOpBuilder &b, mlir::Value input,
                          llvm::ArrayRef<Extent> shape);

mlir::Value createTranspose(mlir::ImplicitLocOpBuilder &b, mlir::Value input,
                            llvm::ArrayRef<int64_t> permutation);

mlir::Value createSlice(mlir::ImplicitLocOpBuilder &b, mlir::Value input,
                        llvm::ArrayRef<Extent> starts,
                        llvm::ArrayRef<int64_t> steps,
                        llvm::ArrayRef<Extent> shape);

/// LLVM's time grows with the square of a kernel's operands.
inline constexpr size_t maxConcatParts = 256;

/// More than `maxConcatParts` inputs make a tree.
mlir::Value createConcat(mlir::ImplicitLocOpBuilder &b, mlir::ValueRange inputs,
                         int64_t axis);

mlir::Value createReduce(mlir::ImplicitLocOpBuilder &b, mlir::Value input,
                         Combiner combiner, llvm::ArrayRef<int64_t> axes);

inline void eraseDeadOps(mlir::Block &block) {
  for (mlir::Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (mlir::isOpTriviallyDead(&op))
      op.erase();
}

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_BUILDERS_H
