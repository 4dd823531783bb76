//===- StoredTensors.h - Finds the tensors that may be posits -------------===//

#ifndef PQ_QUANTIZER_ANALYSIS_STOREDTENSORS_H
#define PQ_QUANTIZER_ANALYSIS_STOREDTENSORS_H

#include "dialect/NN/IR/NNOps.h"
#include "quantizer/Plan/Plan.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace pq::quantizer {

/// A weight or an activation: what a plan has an entry for.
struct StoredTensor {
  /// The result of an nn.constant or an nn.kernel.
  mlir::Value value;
  llvm::StringRef name;
  TensorKind kind;
  /// The axis along which a weight has one scale for each index.
  std::optional<int64_t> channelAxis;
  /// The convolution or matrix product that has this weight as its whole second
  /// operand, with no batch of weights, if nothing else reads it.
  mlir::Operation *contraction = nullptr;
  /// Whether its rows are also looked up, as those of a tied embedding are.
  bool isTied = false;
};

/// The network of a module, if it is made of FP32 constants and kernels.
llvm::Expected<mlir::func::FuncOp> getFusedNetwork(mlir::ModuleOp module);

/// In the network's order.
std::vector<StoredTensor> findStoredTensors(mlir::func::FuncOp network);

/// Whether a kernel only moves and max-pools its f32 operands, so that it could
/// work on their codes.
bool canWorkOnCodes(nn::KernelOp kernel);

/// The operand of a kernel that `value` is the argument for, or null.
mlir::Value getOuterValue(mlir::Value value);

/// The uses of `tensor` inside the kernels that take it as an operand.
llvm::SmallVector<mlir::OpOperand *> getInnerUses(mlir::Value tensor);

/// Whether at most one axis is longer than 1.
bool isVector(mlir::Value tensor);

/// Whether the last axis, if there is one, has the same length in every call.
inline bool hasFixedChannels(mlir::Value tensor) {
  return areFixed(nn::getExtents(tensor).take_back());
}

inline bool isFloatTensor(mlir::Value tensor) {
  return nn::getTensorType(tensor).getElementType().isF32();
}

/// The elements of an f32 nn.constant. `storage` holds them if it is a splat.
llvm::ArrayRef<float> getWeightValues(mlir::Value weight,
                                      std::vector<float> &storage);

/// What a library stores of a weight whose entry has an assignment.
RoundedWeight getCodes(const StoredTensor &weight, const TensorPlan &entry);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_ANALYSIS_STOREDTENSORS_H
