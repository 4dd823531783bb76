//===- Masks.h - Finds the tensors that hold a softmax's mask -------------===//

#ifndef PQ_QUANTIZER_MASKS_H
#define PQ_QUANTIZER_MASKS_H

#include "dialect/NN/IR/Masks.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::quantizer {

/// A mask would become NaR or would set its tensor's range. It is found from
/// the network's structure, since calibration may mask nothing, or be absent.
class MaskAnalysis {
public:
  explicit MaskAnalysis(mlir::func::FuncOp network);

  /// Whether `tensor` is a constant that holds infinity or NaN, or passes such
  /// a constant's elements on.
  bool mayBeNonFinite(mlir::Value tensor) const;

  /// Whether `tensor` reaches a softmax through elementwise ops and views.
  bool feedsSoftmax(mlir::Value tensor) const;

  /// Whether `tensor` passes a huge constant on to a softmax.
  bool isMask(mlir::Value tensor) const;

private:
  enum class Extent : uint8_t { Ordinary, Huge, NonFinite };

  static Extent classify(double value);
  Extent inferExtent(mlir::Operation *op);
  void propagateExtents(mlir::Block &block);
  void markSoftmaxInputs(mlir::Block &block);

  llvm::DenseMap<mlir::Value, Extent> extents;
  llvm::DenseSet<mlir::Value> softmaxInputs;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MASKS_H
