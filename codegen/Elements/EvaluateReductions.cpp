//===- EvaluateReductions.cpp - Elements of reductions, pools and softmax -===//

#include "codegen/Elements/Evaluator.h"
#include "codegen/Loops/Combiners.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cfloat>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::Combiner;
using nn::getShape;

/// A larger pooling window gets loops.
static constexpr int64_t maxUnrolledTaps = 9;

/// `at` is 0 along `axes`, and must outlive the result.
Reduction Evaluator::describeAxes(Value tensor, ArrayRef<int64_t> axes, At at,
                                  bool isOrdered) {
  Domain extents = nn::Shape(at.size(), 1);
  for (int64_t axis : axes)
    extents[axis] = emitter.getDomain(tensor)[axis];
  auto fold = [=, this](Combination combiner, Type type,
                        GetElement getElement) {
    return reduceInLanes(emitter, combiner, type, extents, countLanes(at),
                         isOrdered ? 1 : getLoopLanes(), [&](At step) {
                           Indices source;
                           for (auto [outer, inner] : llvm::zip(at, step))
                             source.push_back(outer + inner);
                           return getElement(source);
                         });
  };
  bool hasChannel = !at.empty() && extents.back().max() == 1;
  return {llvm::product_of(extents.getBounds()), fold,
          hasChannel ? std::optional(at.back()) : std::nullopt, isOrdered};
}

Lanes Evaluator::compute(nn::ReduceOp op, At at) {
  Value input = op.getInput();
  Type type = getStorageType(input);
  Combiner combiner = op.getCombiner();
  // Products and doubles are rounded at each step, so they keep to one order.
  bool isOrdered =
      type.isF64() || (type.isF32() && combiner == Combiner::Product &&
                       arithmetic.isBitExact());
  Reduction reduction = describeAxes(input, op.getAxes(), at, isOrdered);
  if (type.isF32() && combiner == Combiner::Sum)
    return arithmetic.sum(*this, input, reduction);
  return reduction.fold(combiner, type,
                        [&](At source) { return evaluate(input, source); });
}

void codegen::forEachPooled(Emitter &emitter, nn::PoolOp op, At at,
                            decltype(WindowVisitor::taps) taps,
                            function_ref<void(At)> visit) {
  SmallVector<WindowAxis, 3> axes;
  for (auto [i, window] : llvm::enumerate(op.getWindow()))
    axes.push_back(WindowAxis::of(
        nn::getExtents(op.getInput())[i + 1], nn::getExtents(op)[i + 1], window,
        op.getStrides()[i], op.getDilations()[i], op.getPads()[i]));
  auto visitInput = [&](At, At position) {
    Indices source(at);
    llvm::copy(position, source.begin() + 1);
    visit(source);
  };
  forEachTap(emitter, axes, at.drop_front(), {visitInput, nullptr, taps});
}

/// Every target takes the taps in the same order.
Lanes Evaluator::foldWindow(nn::PoolOp op, At at, Combination combiner,
                            Type type, GetElement getElement) {
  Buffer total = emitter.createVariable(
      getIdentity(emitter, combiner, type).broadcast(countLanes(at)));
  auto taps = [&](size_t axis, function_ref<void(const Index &)> visit) {
    if (ShapedType::getNumElements(op.getWindow()) > maxUnrolledTaps)
      return emitter.loop(op.getWindow()[axis], visit);
    llvm::for_each(llvm::seq(op.getWindow()[axis]), visit);
  };
  forEachPooled(emitter, op, at, taps, [&](At source) {
    accumulate(emitter, combiner, total, getElement(source));
  });
  return emitter.read(total);
}

Lanes Evaluator::compute(nn::PoolOp op, At at) {
  auto fold = [&](Combination combiner, Type type, GetElement getElement) {
    return foldWindow(op, at, combiner, type, getElement);
  };
  if (getStorageType(op).isF32() && op.getCombiner() == Combiner::Sum)
    return arithmetic.sum(*this, op.getInput(),
                          {ShapedType::getNumElements(op.getWindow()), fold,
                           at.back(), /*isOrdered=*/true});

  // One less than a code wraps NaR from the lowest integer to the highest.
  auto posit = posit::getPositElementType(op.getType());
  Type type =
      posit ? emitter.getIntegerType(posit.getWidth()) : getStorageType(op);
  Lanes result = fold(op.getCombiner(), type, [&](At source) {
    Lanes element = evaluate(op.getInput(), source);
    return posit ? element.to(type) - 1 : element;
  });
  return posit ? (result + 1).to(getStorageType(op)) : result;
}

Reduction Evaluator::describeRow(nn::SoftmaxOp op, At row) {
  return describeAxes(op.getInput(), static_cast<int64_t>(op.getAxis()), row,
                      /*isOrdered=*/false);
}

/// Being finite, it keeps a row that is all masked from computing inf - inf.
Lanes Evaluator::findMaximum(nn::SoftmaxOp op, At row, GetElement getInput) {
  // In floats, a NaN reaches the whole row through the sum.
  const bool skipsNaN = !arithmetic.isBitExact();
  return describeRow(op, row)
      .fold({Combiner::Max, skipsNaN}, emitter.getF32Type(), getInput)
      .max(-double{FLT_MAX});
}

Lanes Evaluator::findNormalizer(nn::SoftmaxOp op, At row, Lanes maximum,
                                GetElement getWeight) {
  Lanes sum =
      arithmetic.sumWeights(emitter, describeRow(op, row), getWeight, maximum);
  return op.getLog() ? sum.apply<math::LogOp>() : sum.like(1) / sum;
}

Evaluator::SoftmaxRow Evaluator::getSoftmaxRow(nn::SoftmaxOp op, At at) {
  Indices row(at);
  row[op.getAxis()] = 0;
  Index where = linearize(row, getShape(op));
  Lanes maximum = emitter.remember(&op->getOpOperand(0), where, [&] {
    return findMaximum(
        op, row, [&](At source) { return evaluate(op.getInput(), source); });
  });
  Lanes normalizer = emitter.remember(op.getOperation(), where, [&] {
    return findNormalizer(op, row, maximum, [&](At source) {
      return arithmetic.weigh(evaluate(op.getInput(), source) - maximum);
    });
  });
  return {maximum, normalizer};
}

static Index locateWeight(Emitter &emitter, nn::SoftmaxOp op, At row,
                          At source) {
  const int64_t lanes = countLanes(row);
  return source[op.getAxis()] * lanes + emitter.getLaneNumber(lanes);
}

/// Storing rounds a real, so what is read back is what counts.
static Lanes keep(Emitter &emitter, Lanes value, Buffer buffer,
                  const Index &offset) {
  emitter.store(value, buffer, offset);
  return emitter.load(buffer, offset);
}

Lanes Evaluator::stageRow(nn::SoftmaxOp op, At indices, Buffer weights) {
  return findMaximum(op, indices, [&](At source) {
    Lanes input = evaluate(op.getInput(), source);
    return keep(emitter, input, weights,
                locateWeight(emitter, op, indices, source));
  });
}

Lanes Evaluator::weighRow(nn::SoftmaxOp op, At indices, Buffer weights,
                          Lanes maximum) {
  return findNormalizer(op, indices, maximum, [&](At source) {
    const Index place = locateWeight(emitter, op, indices, source);
    return keep(emitter,
                arithmetic.weigh(emitter.load(weights, place) - maximum),
                weights, place);
  });
}

Lanes Evaluator::compute(nn::SoftmaxOp op, At at) {
  SoftmaxRow row = getSoftmaxRow(op, at);
  Lanes shifted = evaluate(op.getInput(), at) - row.maximum;
  return op.getLog() ? shifted - row.normalizer
                     : arithmetic.weigh(shifted) * row.normalizer;
}

void Evaluator::prepareRow(nn::SoftmaxOp op, At indices) {
  getSoftmaxRow(op, indices);
}
