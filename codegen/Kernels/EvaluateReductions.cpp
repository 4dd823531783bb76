//===- EvaluateReductions.cpp - Elements of reductions, pools and softmax -===//

#include "codegen/Kernels/Evaluator.h"
#include "codegen/Kernels/VectorLoops.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cfloat>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::Combiner;
using nn::getShape;

/// A larger pooling window gets loops.
static constexpr int64_t maxUnrolledTaps = 9;

static Lanes getIdentity(Emitter &emitter, Combiner combiner, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  switch (combiner) {
  case Combiner::Sum:
  case Combiner::UnsignedMax:
    return emitter.constant(type, 0);
  case Combiner::Product:
    return emitter.constant(type, 1);
  case Combiner::UnsignedMin:
    return emitter.constant(type, -1);
  case Combiner::Max:
    return type.isFloat() ? emitter.constant(type, -HUGE_VAL)
                          : emitter.constant(type, llvm::minIntN(width));
  case Combiner::Min:
    return type.isFloat() ? emitter.constant(type, HUGE_VAL)
                          : emitter.constant(type, llvm::maxIntN(width));
  }
  llvm_unreachable("unknown combiner");
}

static Lanes combine(Combiner combiner, Lanes left, Lanes right) {
  switch (combiner) {
  case Combiner::Sum:
    return left + right;
  case Combiner::Product:
    return left * right;
  case Combiner::Max:
    return left.max(right);
  case Combiner::Min:
    return left.min(right);
  case Combiner::UnsignedMax:
    return left.unsignedMax(right);
  case Combiner::UnsignedMin:
    return left.unsignedMin(right);
  }
  llvm_unreachable("unknown combiner");
}

/// Combines halves until one lane is left, in an order that no target changes.
static Lanes combineLanes(Emitter &emitter, Combiner combiner, Lanes values) {
  if (!isa<VectorType>(values.getType()))
    return values;
  int64_t half = values.size() / 2;
  auto takeLast = [&] {
    return emitter.wrap(
        vector::ExtractOp::create(emitter, values, values.size() - 1));
  };
  if (half == 0)
    return takeLast();
  Lanes front = values.slice(0, half);
  Lanes total = combineLanes(
      emitter, combiner, combine(combiner, front, values.slice(half, half)));
  return values.size() % 2 == 0 ? total : combine(combiner, total, takeLast());
}

static void accumulate(Emitter &emitter, Combiner combiner, Buffer total,
                       Lanes value) {
  emitter.write(total, combine(combiner, emitter.read(total), value));
}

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

  Lanes identity = getIdentity(emitter, combiner, getStorageType(tensor));
  Buffer total = emitter.createVariable(identity.broadcast(countLanes(at)));
  if (countLanes(at) > 1) {
    emitter.loops(extents, [&](At step) {
      accumulate(emitter, combiner, total, getElement(step));
    });
    return emitter.read(total);
  }

  // The caller uses no lanes, so the reduction can.
  int64_t lanes = std::min(getLoopLanes(), ShapedType::getNumElements(extents));
  Buffer partial = emitter.createVariable(identity.broadcast(lanes));
  forEachVector(emitter, extents, lanes, [&](At step) {
    Lanes element = getElement(step).broadcast(countLanes(step));
    if (element.size() == lanes)
      accumulate(emitter, combiner, partial, element);
    else
      accumulate(emitter, combiner, total,
                 combineLanes(emitter, combiner, element));
  });
  accumulate(emitter, combiner, total,
             combineLanes(emitter, combiner, emitter.read(partial)));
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

void Evaluator::prepareRow(Operation *op, ArrayRef<Index> indices) {
  if (auto softmax = dyn_cast<nn::SoftmaxOp>(op))
    getSoftmaxRow(softmax, indices);
  else
    evaluate(op->getResult(0), indices);
}
