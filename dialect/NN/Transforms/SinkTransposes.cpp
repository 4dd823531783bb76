//===- SinkTransposes.cpp - Moves transposes to where they cancel ---------===//

#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pq::nn {
#define GEN_PASS_DEF_SINKTRANSPOSES
#include "dialect/NN/Transforms/Passes.h.inc"
} // namespace pq::nn

using namespace mlir;
using namespace pq::nn;

using Permutation = ArrayRef<int64_t>;

/// Whether the transpose leaves every element where it is in memory.
static bool movesOnlyUnitAxes(TransposeOp transpose) {
  ArrayRef<pq::Extent> shape = getExtents(transpose.getInput());
  return llvm::is_sorted(llvm::filter_to_vector(
      transpose.getPermutation(), [&](int64_t i) { return shape[i] != 1; }));
}

static Value transposeConstant(ImplicitLocOpBuilder &b, ConstantOp constant,
                               Permutation permutation) {
  ArrayRef<int64_t> shape = getShape(constant);
  RankedTensorType type =
      getTensorType(constant).clone(applyPermutation(shape, permutation));
  ConstantData data(constant.getValue());
  if (data.isSplat())
    return createConstant(
        b, constant.getName(),
        cast<DenseElementsAttr>(constant.getValue()).resizeSplat(type));

  Shape strides = applyPermutation(computeStrides(shape), permutation);
  int64_t elementBytes = getElementBytes(type.getElementType());
  auto fill = [&](MutableArrayRef<char> bytes) {
    for (int64_t target = 0; target < data.size(); ++target) {
      int64_t source = 0;
      int64_t rest = target;
      for (int64_t axis = type.getRank() - 1; axis >= 0; --axis) {
        source += rest % type.getDimSize(axis) * strides[axis];
        rest /= type.getDimSize(axis);
      }
      std::memcpy(&bytes[target * elementBytes], data.getAddress(source),
                  elementBytes);
    }
  };
  return createConstant(b, constant.getName(), createElements(type, fill));
}

static Value foldTranspose(ImplicitLocOpBuilder &b, Value input,
                           Permutation permutation) {
  if (auto inner = input.getDefiningOp<TransposeOp>())
    return createTranspose(
        b, inner.getInput(),
        applyPermutation(inner.getPermutation(), permutation));
  if (auto constant = input.getDefiningOp<ConstantOp>())
    return transposeConstant(b, constant, permutation);
  return createTranspose(b, input, permutation);
}

static Value foldReshape(ImplicitLocOpBuilder &b, Value input,
                         ArrayRef<pq::Extent> shape) {
  if (isa_and_present<ReshapeOp, RegroupOp>(input.getDefiningOp()))
    input = input.getDefiningOp()->getOperand(0);
  return createReshape(b, input, shape);
}

/// Merges a run of axes, as a picture is flattened, before the transpose if
/// they are neighbours there too.
static Value sinkThroughRegroup(ImplicitLocOpBuilder &b, RegroupOp regroup,
                                TransposeOp transpose) {
  ArrayRef<pq::Extent> from = getExtents(transpose);
  ArrayRef<pq::Extent> to = getExtents(regroup);
  if (to.empty() || to.size() >= from.size())
    return {};
  const size_t first =
      llvm::mismatch(to.drop_back(), from).second - from.begin();
  const auto dropped = static_cast<int64_t>(from.size() - to.size());
  Shape order(transpose.getPermutation());
  const int64_t source = order[first];
  if (from.drop_front(first + dropped + 1) != to.drop_front(first + 1) ||
      !llvm::equal(ArrayRef(order).slice(first, dropped + 1),
                   llvm::seq_inclusive(source, source + dropped)))
    return {};
  order.erase(&order[first] + 1, &order[first] + 1 + dropped);
  for (int64_t &axis : order)
    axis -= axis > source ? dropped : 0;
  return createTranspose(
      b,
      createReshape(b, transpose.getInput(),
                    applyPermutation(to, invertPermutationVector(order))),
      order);
}

/// Swaps a reshape with the transpose before it, if the axes that it merges are
/// neighbours before the transpose too.
static Value sinkThroughReshape(ImplicitLocOpBuilder &b, ReshapeOp reshape,
                                TransposeOp transpose) {
  ArrayRef<int64_t> source = getShape(transpose.getInput());
  ArrayRef<int64_t> result = getShape(reshape);
  if (llvm::is_contained(result, 0))
    return {};
  Shape sourceStrides = computeStrides(source);
  Shape pending = llvm::filter_to_vector(
      transpose.getPermutation(), [&](int64_t i) { return source[i] != 1; });

  // Find how far apart in the source the elements along each result axis are.
  Shape strides(result.size());
  int64_t runSize = 1;
  int64_t stride = 1;
  for (int64_t axis = std::ssize(result) - 1; axis >= 0; --axis) {
    while (runSize % result[axis] != 0) {
      int64_t next = pending.pop_back_val();
      if (runSize == 1)
        stride = sourceStrides[next];
      else if (sourceStrides[next] != stride * runSize)
        return {};
      runSize *= source[next];
    }
    strides[axis] = stride;
    stride *= result[axis];
    runSize /= result[axis];
  }

  Shape order = llvm::to_vector(llvm::seq<int64_t>(std::ssize(result)));
  llvm::sort(order, [&](int64_t left, int64_t right) {
    return std::pair(-strides[left], left) < std::pair(-strides[right], right);
  });
  const auto extents = applyPermutation(getExtents(reshape), order);
  if (pq::mergeFixedAxes(extents) !=
      pq::mergeFixedAxes(getExtents(transpose.getInput())))
    return {};
  Value reshaped = foldReshape(b, transpose.getInput(), extents);
  return createTranspose(b, reshaped, invertPermutationVector(order));
}

/// The transpose whose input's layout `op` should work in, or null.
static TransposeOp findLeadingTranspose(Operation *op) {
  if (isa<SliceOp, MovingSliceOp, ReduceOp, SoftmaxOp, GatherOp>(op))
    return op->getOperand(0).getDefiningOp<TransposeOp>();
  if (!isa<MapOp, ConcatOp>(op))
    return {};
  for (Value input : op->getOperands())
    if (auto transpose = input.getDefiningOp<TransposeOp>())
      if (isa<ConcatOp>(op) || getShape(input) == getShape(op->getResult(0)))
        return transpose;
  return {};
}

static void renumberAxes(Operation *op, Permutation newAxisOf,
                         Permutation oldAxisOf) {
  TypeSwitch<Operation *>(op)
      .Case<ConcatOp, MovingSliceOp, SoftmaxOp, GatherOp>(
          [&](auto along) { along.setAxis(newAxisOf[along.getAxis()]); })
      .Case([&](SliceOp slice) {
        slice.setStarts(applyPermutation(slice.getStarts(), oldAxisOf));
        slice.setSteps(applyPermutation(slice.getSteps(), oldAxisOf));
      })
      .Case([&](ReduceOp reduce) {
        Shape axes = llvm::map_to_vector(
            reduce.getAxes(), [&](int64_t axis) { return newAxisOf[axis]; });
        llvm::sort(axes);
        reduce.setAxes(axes);
      });
}

static Value sinkThrough(ImplicitLocOpBuilder &b, Operation *op,
                         Permutation permutation) {
  Shape inverse = invertPermutationVector(permutation);
  SmallVector<Value> inputs;
  for (Value input : op->getOperands())
    inputs.push_back(foldTranspose(b, input, inverse));
  Operation *moved = b.clone(*op);
  moved->setOperands(inputs);
  renumberAxes(moved, permutation, inverse);
  Value result = moved->getResult(0);
  result.setType(
      withExtents(result, applyPermutation(getExtents(result), inverse)));
  return createTranspose(b, result, permutation);
}

static Value sinkInto(ImplicitLocOpBuilder &b, Operation *op) {
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return foldTranspose(b, transpose.getInput(), transpose.getPermutation());
  if (auto reshape = dyn_cast<ReshapeOp>(op)) {
    auto transpose = reshape.getInput().getDefiningOp<TransposeOp>();
    return transpose ? sinkThroughReshape(b, reshape, transpose) : Value();
  }
  if (auto regroup = dyn_cast<RegroupOp>(op)) {
    auto transpose = regroup.getInput().getDefiningOp<TransposeOp>();
    return transpose ? sinkThroughRegroup(b, regroup, transpose) : Value();
  }
  TransposeOp leader = findLeadingTranspose(op);
  return leader ? sinkThrough(b, op, leader.getPermutation()) : Value();
}

static Value simplifyLayout(ImplicitLocOpBuilder &b, Operation *op) {
  auto transpose = dyn_cast<TransposeOp>(op);
  if (isa<ReshapeOp, RegroupOp>(op) ||
      (transpose && movesOnlyUnitAxes(transpose)))
    return foldReshape(b, op->getOperand(0), getExtents(op->getResult(0)));
  return {};
}

/// Offers each op to `rewrite` once, in order; null leaves the op alone.
static void
sweep(Block &block,
      function_ref<Value(ImplicitLocOpBuilder &, Operation *)> rewrite) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    ImplicitLocOpBuilder b(op.getLoc(), &op);
    if (Value replacement = rewrite(b, &op))
      op.getResult(0).replaceAllUsesWith(replacement);
  }
  eraseDeadOps(block);
}

namespace {
struct SinkTransposesPass
    : pq::nn::impl::SinkTransposesBase<SinkTransposesPass> {
  void runOnOperation() override {
    for (Block &block : getOperation()) {
      sweep(block, sinkInto);
      sweep(block, simplifyLayout);
    }
  }
};
} // namespace
