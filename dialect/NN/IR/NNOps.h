//===- NNOps.h - The ops that networks are made of ------------------------===//

#ifndef PQ_DIALECT_NN_IR_NNOPS_H
#define PQ_DIALECT_NN_IR_NNOPS_H

#include "dialect/NN/IR/Extent.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialect/NN/IR/NNDialect.h.inc"
#include "dialect/NN/IR/NNEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialect/NN/IR/NNAttrs.h.inc"

#define GET_OP_CLASSES
#include "dialect/NN/IR/NNOps.h.inc"

namespace pq::nn {

using Shape = llvm::SmallVector<int64_t>;

inline mlir::RankedTensorType getTensorType(mlir::Value tensor) {
  return llvm::cast<mlir::RankedTensorType>(tensor.getType());
}

/// The bounds, where sizes vary.
inline llvm::ArrayRef<int64_t> getShape(mlir::Value tensor) {
  return getTensorType(tensor).getShape();
}

/// Null for a tensor or a buffer of fixed shape. A buffer has them in place of
/// a memory space.
ExtentsAttr findExtents(mlir::Type type);

llvm::ArrayRef<Extent> getExtents(mlir::ShapedType type);
inline llvm::ArrayRef<Extent> getExtents(mlir::Value tensor) {
  return getExtents(getTensorType(tensor));
}

inline bool hasFixedShape(mlir::Value tensor) {
  return !getTensorType(tensor).getEncoding();
}

mlir::RankedTensorType getTensorType(llvm::ArrayRef<Extent> extents,
                                     mlir::Type elementType);

/// A type with the elements of `tensor`.
inline mlir::RankedTensorType withExtents(mlir::Value tensor,
                                          llvm::ArrayRef<Extent> extents) {
  return getTensorType(extents, getTensorType(tensor).getElementType());
}

/// Whether the two have their elements in the same places, at all sizes.
bool haveSamePositions(mlir::Value left, mlir::Value right);

/// Whether `op` gives elements of its one operand, at positions that no data
/// decides.
inline bool isRearrangement(mlir::Operation *op) {
  return llvm::isa<ReshapeOp, RegroupOp, TransposeOp, SliceOp, MovingSliceOp>(
      op);
}

/// Whether `op` only moves the elements of its data operands.
inline bool isView(mlir::Operation *op) {
  return isRearrangement(op) || llvm::isa<ConcatOp, GatherOp>(op);
}

/// Whether `op` sums products. Its second operand is the weight-like one.
inline bool isContraction(mlir::Operation *op) {
  return llvm::isa<ConvOp, MatMulOp>(op);
}

/// Whether the elements of `op`'s result have to be computed in order.
inline bool isSequential(mlir::Operation *op) {
  return llvm::isa<ScanOp, TopKOp, SuppressOp, ScatterOp, RecurOp>(op);
}

/// The number of the size that a kernel, or a call of one, finds.
inline std::optional<int64_t> getFoundSize(mlir::Operation *op) {
  auto size = op->getAttrOfType<mlir::IntegerAttr>(KernelOp::findsAttrName);
  return size ? std::optional(size.getInt()) : std::nullopt;
}

/// The axis of a contraction's second operand that counts output channels.
int64_t getOutputChannelAxis(mlir::Operation *contraction);

/// The axis of a contraction's second operand that counts input channels.
inline int64_t getInputChannelAxis(mlir::Operation *contraction) {
  if (llvm::isa<ConvOp>(contraction))
    return 1;
  int64_t rank = getTensorType(contraction->getOperand(1)).getRank();
  return rank - (llvm::cast<MatMulOp>(contraction).getTransposed() ? 1 : 2);
}

inline int64_t countElements(mlir::Value tensor) {
  return getTensorType(tensor).getNumElements();
}

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_NNOPS_H
