//===- EvaluateReductions.cpp - Elements of reductions, pools and softmax -===//

#include "codegen/Kernels/Combiners.h"
#include "codegen/Kernels/Evaluator.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cfloat>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::Combiner;
using nn::getShape;

/// A larger pooling window gets loops.
static constexpr int64_t maxUnrolledTaps = 9;

/// `at` is 0 along `axes`.
Lanes Evaluator::reduceAxes(Combiner combiner, Value tensor,
                            ArrayRef<int64_t> axes, At at,
                            function_ref<Lanes(Lanes)> transform) {
  nn::Shape extents(at.size(), 1);
  for (int64_t axis : axes)
    extents[axis] = getShape(tensor)[axis];
  auto getElement = [&](At step) {
    Indices source;
    for (auto [outer, inner] : llvm::zip(at, step))
      source.push_back(outer + inner);
    Lanes element = evaluate(tensor, source);
    return transform ? transform(element) : element;
  };

  Type type = getStorageType(tensor);
  if (countLanes(at) == 1)
    return reduceToScalar(emitter, combiner, type, extents, getLoopLanes(),
                          getElement);
  Buffer total = emitter.createVariable(
      getIdentity(emitter, combiner, type).broadcast(countLanes(at)));
  emitter.loops(extents, [&](At step) {
    accumulate(emitter, combiner, total, getElement(step));
  });
  return emitter.read(total);
}

Lanes Evaluator::compute(nn::ReduceOp op, At at) {
  return reduceAxes(op.getCombiner(), op.getInput(), op.getAxes(), at);
}

Lanes Evaluator::compute(nn::PoolOp op, At at) {
  Combiner combiner = op.getCombiner();
  ArrayRef<int64_t> inputShape = getShape(op.getInput());

  // One less than a code wraps NaR from the lowest integer to the highest.
  auto posit = posit::getPositElementType(op.getType());
  Type type =
      posit ? emitter.getIntegerType(posit.getWidth()) : getStorageType(op);
  Buffer total = emitter.createVariable(
      getIdentity(emitter, combiner, type).broadcast(countLanes(at)));

  Indices source(at);
  bool unrolls = ShapedType::getNumElements(op.getWindow()) <= maxUnrolledTaps;
  std::function<void(size_t)> visitAxis = [&](size_t axis) {
    if (axis == op.getWindow().size()) {
      Lanes element = evaluate(op.getInput(), source);
      return accumulate(emitter, combiner, total,
                        posit ? element.to(type) - 1 : element);
    }
    auto visitTap = [&](const Index &tap) {
      Index position = at[axis + 1] * op.getStrides()[axis] +
                       tap * op.getDilations()[axis] - op.getPads()[axis];
      int64_t size = inputShape[axis + 1];
      if (position.getLanes() > 1 &&
          (position.min() < 0 || position.max() >= size))
        return emitter.reportDivergence(position);
      source[axis + 1] = position;
      emitter.ifWithin(position, size, [&] { visitAxis(axis + 1); });
    };
    if (unrolls)
      llvm::for_each(llvm::seq(op.getWindow()[axis]), visitTap);
    else
      emitter.loop(op.getWindow()[axis], visitTap);
  };
  visitAxis(0);
  Lanes result = emitter.read(total);
  return posit ? (result + 1).to(getStorageType(op)) : result;
}

/// exp of what is at most 0, and exactly 0 where that would be subnormal.
static Lanes getWeight(Lanes shifted) {
  constexpr double lowest = -87;
  Lanes weight = shifted.apply<math::ExpOp>();
  return weight.unless(shifted < lowest, 0);
}

Evaluator::SoftmaxRow Evaluator::getSoftmaxRow(nn::SoftmaxOp op, At at) {
  auto axis = static_cast<int64_t>(op.getAxis());
  Indices row(at);
  row[axis] = 0;
  Index where = linearize(row, getShape(op));

  // A finite maximum keeps a row that is all masked from computing inf - inf.
  Lanes maximum = emitter.remember(&op->getOpOperand(0), where, [&] {
    return reduceAxes(Combiner::Max, op.getInput(), axis, row)
        .max(-double{FLT_MAX});
  });
  Lanes normalizer = emitter.remember(op.getOperation(), where, [&] {
    Lanes sum = reduceAxes(Combiner::Sum, op.getInput(), axis, row,
                           [&](Lanes x) { return getWeight(x - maximum); });
    sum = sum.unless(sum.equals(0), 1);
    return op.getLog() ? sum.apply<math::LogOp>() : sum.like(1) / sum;
  });
  return {maximum, normalizer};
}

Lanes Evaluator::compute(nn::SoftmaxOp op, At at) {
  SoftmaxRow row = getSoftmaxRow(op, at);
  Lanes shifted = evaluate(op.getInput(), at) - row.maximum;
  return op.getLog() ? shifted - row.normalizer
                     : getWeight(shifted) * row.normalizer;
}

void Evaluator::prepareRow(nn::SoftmaxOp op, ArrayRef<Index> indices) {
  getSoftmaxRow(op, indices);
}
