//===- Evaluator.h - Emits the code for an element of any tensor ----------===//
//
// Asking for an element emits the code for the elements that it depends on,
// down to the loads. That is how the ops of a kernel fuse: a view is arithmetic
// on indices, and a reduction is a loop within the expression.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_ELEMENTS_EVALUATOR_H
#define PQ_CODEGEN_ELEMENTS_EVALUATOR_H

#include "codegen/Elements/KernelArithmetic.h"
#include "codegen/Elements/KernelMemory.h"
#include "codegen/Elements/Scaling.h"
#include "codegen/Loops/Window.h"

namespace pq::codegen {

/// A result has the lanes of its indices, or is a scalar if they all agree. The
/// elements of a posit tensor are its codes, in their storage type.
class Evaluator {
public:
  /// May supply the elements of a tensor in place of the usual code.
  using Override =
      llvm::function_ref<std::optional<Lanes>(mlir::Value tensor, At indices)>;

  /// `status` is the variable that collects faults.
  Evaluator(Emitter &emitter, KernelMemory &memory,
            const KernelArithmetic &arithmetic, Buffer status)
      : emitter(emitter), memory(memory), arithmetic(arithmetic),
        status(status) {}

  /// An axis of size 1 is broadcast.
  Lanes evaluate(mlir::Value tensor, At indices);
  Lanes evaluateFlat(mlir::Value tensor, const Index &offset);
  /// The same, with `value` for whatever element of `source` it reads.
  Lanes evaluateGiven(mlir::Value tensor, const Index &offset,
                      mlir::Value source, Lanes value) const;

  /// Follows views down to other tensors, and takes what `getLeaf` gives for
  /// those. Nothing is remembered, so that may be of any one type.
  Lanes evaluateViews(mlir::Value tensor, At indices,
                      llvm::function_ref<Lanes(mlir::Value, At)> getLeaf);

  /// An element of a tensor of indices into an axis of `size`, checked.
  Index evaluatePosition(mlir::Value indices, At at, const Index &size);

  /// As nn.guard.
  Lanes guard(Lanes holds, Lanes value, Lanes fallback, nn::Fault fault);

  /// Computes what a softmax shares across the row at `indices`,
  /// so that loops emitted after it find that done.
  void prepareRow(nn::SoftmaxOp op, At indices);

  /// Copies that row's inputs to `weights`, as [position][lane], and returns
  /// their maximum. Each is evaluated once, just before its place is written.
  Lanes stageRow(nn::SoftmaxOp op, At indices, Buffer weights);

  /// Replaces them with their exponentials, and returns what those must be
  /// multiplied by.
  Lanes weighRow(nn::SoftmaxOp op, At indices, Buffer weights, Lanes maximum);

  /// Has `slice` start at a position that is known only at run time. Past
  /// the end of its input, it repeats the last position.
  void moveSlice(nn::SliceOp slice, Indices start) {
    sliceStarts[slice] = std::move(start);
  }

  Evaluator withOverride(Override other) const {
    Evaluator overridden = *this;
    overridden.overrides.push_back(other);
    return overridden;
  }

  Emitter &getEmitter() { return emitter; }
  KernelMemory &getMemory() { return memory; }
  const KernelArithmetic &getArithmetic() const { return arithmetic; }

  int64_t getLoopLanes() const { return emitter.getIsa().getLoopLanes(); }

  /// Whether a kernel may keep floats in scratch memory just to be quicker. A
  /// microcontroller has none to spare, and storing a real would round it.
  bool cachesFloats() const {
    return emitter.getTarget().hasOs && !arithmetic.isBitExact();
  }
  /// The same for a row of `length`, which must fit the cache.
  bool cachesRow(int64_t length) const {
    return cachesFloats() &&
           length * int64_t{sizeof(float)} <= emitter.getIsa().bandBytes;
  }

private:
  struct SoftmaxRow {
    Lanes maximum;
    /// The reciprocal of the sum, or its logarithm.
    Lanes normalizer;
  };

  Lanes compute(mlir::Value tensor, At at);
  Lanes compute(nn::IotaOp op, At at);
  Lanes compute(nn::SizesOp op, At at);
  Lanes compute(nn::ReshapeOp op, At at);
  Lanes compute(nn::RegroupOp op, At at);
  Lanes compute(nn::MovingSliceOp op, At at);
  Lanes compute(nn::TransposeOp op, At at);
  Lanes compute(nn::SliceOp op, At at);
  Lanes compute(nn::ConcatOp op, At at);
  Lanes compute(nn::GatherOp op, At at);
  Lanes compute(nn::MapOp op, At at);
  Lanes compute(posit::DequantizeOp op, At at);
  Lanes compute(posit::QuantizeOp op, At at);
  Lanes compute(nn::ReduceOp op, At at);
  Lanes compute(nn::PoolOp op, At at);
  Lanes compute(nn::SoftmaxOp op, At at);

  Lanes selectPart(mlir::ValueRange parts, size_t axis, At at);
  Index locateScale(mlir::Value tensor, mlir::Value scale, At at);
  Lanes loadScale(mlir::Value scale, const Index &offset, bool inverted);
  Lanes loadScaleOf(posit::DequantizeOp op, At at);
  Reduction describeAxes(mlir::Value tensor, llvm::ArrayRef<int64_t> axes,
                         At at, bool isOrdered);
  Reduction describeRow(nn::SoftmaxOp op, At row);
  Lanes foldWindow(nn::PoolOp op, At at, Combination combiner, mlir::Type type,
                   GetElement getElement);
  Lanes findMaximum(nn::SoftmaxOp op, At row, GetElement getInput);
  Lanes findNormalizer(nn::SoftmaxOp op, At row, Lanes maximum,
                       GetElement getWeight);
  SoftmaxRow getSoftmaxRow(nn::SoftmaxOp op, At at);

  Emitter &emitter;
  KernelMemory &memory;
  const KernelArithmetic &arithmetic;
  Buffer status;
  llvm::SmallVector<Override, 2> overrides;
  llvm::DenseMap<mlir::Operation *, Indices> sliceStarts;
};

/// Walks the window of the pool's output `at`, and gives `visit` the indices of
/// each input. `taps` is as for a WindowVisitor.
void forEachPooled(Emitter &emitter, nn::PoolOp op, At at,
                   decltype(WindowVisitor::taps) taps,
                   llvm::function_ref<void(At)> visit);

/// Whether any lane of a vector of i1 is set.
Lanes anyLane(Emitter &emitter, Lanes flags);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_EVALUATOR_H
