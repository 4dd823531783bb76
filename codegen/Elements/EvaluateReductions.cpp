//===- EvaluateReductions.cpp - Elements of reductions, pools and softmax -===//

#include "codegen/Elements/Evaluator.h"
#include "codegen/Elements/HardwareSums.h"
#include "codegen/Elements/IntegerSums.h"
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

static bool isPositArithmetic(Emitter &emitter, Value tensor) {
  return emitter.getTarget().usesPositArithmetic() &&
         getStorageType(tensor).isF32();
}

/// `at` is 0 along `axes`. `getOther` may stand in for the elements, with
/// weights from 0 to 1 if they are summed.
Lanes Evaluator::reduceAxes(Combiner combiner, Value tensor,
                            ArrayRef<int64_t> axes, At at,
                            GetElement getOther) {
  nn::Shape extents(at.size(), 1);
  for (int64_t axis : axes)
    extents[axis] = getShape(tensor)[axis];
  bool isPosit = isPositArithmetic(emitter, tensor);
  // Products and doubles are rounded at each step, so they keep to one order.
  bool isOrdered = (isPosit && combiner == Combiner::Product) ||
                   getStorageType(tensor).isF64();
  int64_t maxLanes = isOrdered ? 1 : getLoopLanes();
  auto fold = [&](Combiner how, Type type, GetElement getElement) {
    return reduceInLanes(emitter, how, type, extents, countLanes(at), maxLanes,
                         [&](At step) {
                           Indices source;
                           for (auto [outer, inner] : llvm::zip(at, step))
                             source.push_back(outer + inner);
                           return getElement(source);
                         });
  };
  auto getElement = [&](At source) {
    return getOther ? getOther(source) : evaluate(tensor, source);
  };
  if (!isPosit || combiner != Combiner::Sum)
    return fold(combiner, getStorageType(tensor), getElement);

  Reduction reduction{ShapedType::getNumElements(extents), fold};
  if (getOther)
    return sumFractions(emitter, reduction, getElement);
  std::optional<Index> channel;
  if (!at.empty() && extents.back() == 1)
    channel = at.back();
  if (std::optional<Lanes> sum =
          sumStoredPosits(*this, tensor, channel, reduction))
    return *sum;
  return sumReals(emitter, reduction, getElement);
}

Lanes Evaluator::compute(nn::ReduceOp op, At at) {
  if (std::optional<Lanes> sum = sumInHardware(op, at, *this))
    return *sum;
  return reduceAxes(op.getCombiner(), op.getInput(), op.getAxes(), at);
}

void codegen::forEachPooled(Emitter &emitter, nn::PoolOp op, ArrayRef<Index> at,
                            decltype(WindowVisitor::taps) taps,
                            function_ref<void(ArrayRef<Index>)> visit) {
  SmallVector<WindowAxis, 3> axes;
  for (auto [i, window] : llvm::enumerate(op.getWindow()))
    axes.push_back({getShape(op.getInput())[i + 1], getShape(op)[i + 1], window,
                    op.getStrides()[i], op.getDilations()[i], op.getPads()[i]});
  auto visitInput = [&](ArrayRef<Index>, ArrayRef<Index> position) {
    Indices source(at);
    llvm::copy(position, source.begin() + 1);
    visit(source);
  };
  forEachTap(emitter, axes, at.drop_front(), {visitInput, nullptr, taps});
}

/// Every target takes the taps in the same order.
Lanes Evaluator::foldWindow(nn::PoolOp op, At at, Combiner combiner, Type type,
                            GetElement getElement) {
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
  if (std::optional<Lanes> sum = sumInHardware(op, at, *this))
    return *sum;
  auto fold = [&](Combiner combiner, Type type, GetElement getElement) {
    return foldWindow(op, at, combiner, type, getElement);
  };
  if (isPositArithmetic(emitter, op) && op.getCombiner() == Combiner::Sum)
    if (std::optional<Lanes> sum =
            sumStoredPosits(*this, op.getInput(), at.back(),
                            {ShapedType::getNumElements(op.getWindow()), fold}))
      return *sum;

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

/// exp of what is at most 0, and exactly 0 where that would be subnormal.
static Lanes weigh(Emitter &emitter, Lanes shifted) {
  constexpr double lowest = -87;
  Lanes weight = shifted.apply<math::ExpOp>();
  // The exp of floats has that cut-off already.
  return emitter.getTarget().usesPositArithmetic()
             ? weight.unless(shifted < lowest, 0)
             : weight;
}

/// Being finite, it keeps a row that is all masked from computing inf - inf.
Lanes Evaluator::findMaximum(nn::SoftmaxOp op, At row, GetElement getInput) {
  auto axis = static_cast<int64_t>(op.getAxis());
  return reduceAxes(Combiner::Max, op.getInput(), axis, row, getInput)
      .max(-double{FLT_MAX});
}

Lanes Evaluator::findNormalizer(nn::SoftmaxOp op, At row, Lanes maximum,
                                GetElement getWeight) {
  auto axis = static_cast<int64_t>(op.getAxis());
  Lanes sum = reduceAxes(Combiner::Sum, op.getInput(), axis, row, getWeight);
  sum = sum.unless(sum.equals(0), 1);
  // A sum of integers has lost the NaN that an infinite maximum makes.
  if (isPositArithmetic(emitter, op))
    sum = sum + (maximum - maximum);
  return op.getLog() ? sum.apply<math::LogOp>() : sum.like(1) / sum;
}

Evaluator::SoftmaxRow Evaluator::getSoftmaxRow(nn::SoftmaxOp op, At at) {
  Indices row(at);
  row[op.getAxis()] = 0;
  Index where = linearize(row, getShape(op));
  Lanes maximum = emitter.remember(&op->getOpOperand(0), where, [&] {
    return findMaximum(op, row, nullptr);
  });
  Lanes normalizer = emitter.remember(op.getOperation(), where, [&] {
    return findNormalizer(op, row, maximum, [&](At source) {
      return weigh(emitter, evaluate(op.getInput(), source) - maximum);
    });
  });
  return {maximum, normalizer};
}

Lanes Evaluator::weighRow(nn::SoftmaxOp op, At indices, Buffer weights) {
  int64_t lanes = countLanes(indices);
  auto locate = [&](At source) {
    return source[op.getAxis()] * lanes + emitter.getLaneNumber(lanes);
  };
  // Storing rounds a real, so what is read back is what counts.
  auto keep = [&](Lanes value, At source) {
    emitter.store(value, weights, locate(source));
    return emitter.load(weights, locate(source));
  };
  Lanes maximum = findMaximum(op, indices, [&](At source) {
    return keep(evaluate(op.getInput(), source), source);
  });
  return findNormalizer(op, indices, maximum, [&](At source) {
    return keep(weigh(emitter, emitter.load(weights, locate(source)) - maximum),
                source);
  });
}

Lanes Evaluator::compute(nn::SoftmaxOp op, At at) {
  SoftmaxRow row = getSoftmaxRow(op, at);
  Lanes shifted = evaluate(op.getInput(), at) - row.maximum;
  return op.getLog() ? shifted - row.normalizer
                     : weigh(emitter, shifted) * row.normalizer;
}

void Evaluator::prepareRow(nn::SoftmaxOp op, ArrayRef<Index> indices) {
  getSoftmaxRow(op, indices);
}
