//===- Ops.h - The ops of a kernel, as ONNX nodes ---------------*- C++ -*-===//

#ifndef PQ_EXPORTER_OPS_H
#define PQ_EXPORTER_OPS_H

#include "exporter/Scalars.h"

namespace pq::exporter {

/// Each tensor keeps its layout, so a convolution gets transposes around it.
class OpLowering {
public:
  /// May replace the input of a contraction.
  using InputRounder = std::function<Name(mlir::Operation *, const Name &)>;

  OpLowering(GraphBuilder &b, InputRounder roundInput)
      : b(b), roundInput(std::move(roundInput)) {}

  /// Returns what `block` yields.
  Name lowerBlock(mlir::Block &block, llvm::ArrayRef<Name> arguments);
  Name lower(nn::ConstantOp op);

  /// The first op that ONNX cannot express, or null.
  mlir::Operation *getRefused() const { return refused; }

private:
  Name get(mlir::Value value) const { return names.lookup(value); }
  Name lower(mlir::Operation &op);
  Name lower(nn::SliceOp op);
  Name lower(nn::MovingSliceOp op);
  Name lower(nn::GatherOp op);
  Name lower(nn::MapOp op);
  Name lower(nn::ReduceOp op);
  Name lower(nn::PoolOp op);
  Name lower(nn::ConvOp op);
  Name lower(nn::MatMulOp op);
  Name lower(nn::SoftmaxOp op);
  Name lower(nn::ScanOp op);
  Name lower(nn::SuppressOp op);
  Name lower(nn::ScatterOp op);
  Name lower(nn::RecurOp op);

  Name take(const Name &tensor, int64_t axis, const Extent &start, int64_t step,
            const Extent &length);
  Name getIdentity(nn::Combiner combiner, mlir::Type type);
  /// Swaps the unsigned order for the signed one, if `combiner` is unsigned.
  Name reorder(nn::Combiner combiner, const Name &value, mlir::Type type);
  /// Runs `combine` between two such swaps.
  Name inOrderOf(nn::Combiner combiner, mlir::Value input,
                 llvm::function_ref<Name(const Name &)> combine);

  GraphBuilder &b;
  InputRounder roundInput;
  llvm::DenseMap<mlir::Value, Name> names;
  mlir::Operation *refused = nullptr;
};

} // namespace pq::exporter

#endif // PQ_EXPORTER_OPS_H
