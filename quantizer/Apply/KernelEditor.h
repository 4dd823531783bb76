//===- KernelEditor.h - Gives formed kernels new constants ----------------===//

#ifndef PQ_QUANTIZER_APPLY_KERNELEDITOR_H
#define PQ_QUANTIZER_APPLY_KERNELEDITOR_H

#include "dialect/NN/IR/NNOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

namespace pq::quantizer {

/// Adds constants to a fused network, each under a name of its own. A constant
/// is never changed in place, since other kernels may read it.
class KernelEditor {
public:
  explicit KernelEditor(mlir::func::FuncOp network);

  mlir::Value createConstant(mlir::Operation *before, const llvm::Twine &name,
                             llvm::ArrayRef<int64_t> shape,
                             llvm::ArrayRef<float> values);

  /// Makes `tensor` an operand, and returns the argument for it.
  static mlir::Value pass(nn::KernelOp kernel, mlir::Value tensor);

  /// Multiplies each index of the last axis of `tensor`, which lies in a
  /// kernel, by 2 to its exponent. The map comes right after `tensor`.
  nn::MapOp createShift(mlir::Value tensor, llvm::ArrayRef<int> exponents);

  /// Zeros if there is no bias, and nothing if it is not a constant.
  static std::optional<std::vector<float>>
  readBias(mlir::Operation *contraction);

  void setBias(mlir::Operation *contraction, llvm::ArrayRef<float> bias);
  void addToBias(mlir::Operation *contraction, llvm::ArrayRef<float> addends);

private:
  /// A constant that varies only along its last axis, as an argument.
  mlir::Value passVector(nn::KernelOp kernel, llvm::StringRef suffix,
                         int64_t rank, llvm::ArrayRef<float> values);

  llvm::StringSet<> names;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_APPLY_KERNELEDITOR_H
