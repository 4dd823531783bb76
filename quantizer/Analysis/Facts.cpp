//===- Facts.cpp - What the graph says of each value ----------------------===//

#include "quantizer/Analysis/Facts.h"

#include "dialect/NN/IR/Constants.h"
#include "quantizer/Analysis/StoredTensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

static constexpr double infinity = INFINITY;

template <typename Real>
static Facts describeConstants(ArrayRef<Real> values) {
  Real low = infinity;
  Real high = -infinity;
  bool hasNaN = false;
  for (const Real value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
    hasNaN |= std::isnan(value);
  }
  Facts result{low, high};
  if (hasNaN || result.getPeak() == infinity)
    result.reach = Reach::NonFinite;
  else if (result.getPeak() >= nn::minMaskMagnitude)
    result.reach = Reach::Huge;
  result.isWhole = llvm::all_of(
      values, [](Real value) { return value == std::floor(value); });
  return result;
}

static Facts describeConstant(nn::ConstantOp constant) {
  const Type type = getElementTypeOrSelf(constant.getType());
  if (!(type.isF32() || type.isF64()) || nn::countElements(constant) == 0)
    return {};
  const nn::ConstantData data(constant.getValue());
  const void *first = data.getAddress(0);
  const size_t count = data.isSplat() ? 1 : data.size();
  Facts result = type.isF32()
                     ? describeConstants(
                           ArrayRef(static_cast<const float *>(first), count))
                     : describeConstants(
                           ArrayRef(static_cast<const double *>(first), count));
  if (!data.isSplat() && !isVector(constant))
    result.offset = result.getPeak();
  return result;
}

/// What adding `term` leaves in a sum.
static double getAddedOffset(const Facts &term) {
  if (term.varies || term.reach == Reach::NonFinite)
    return term.offset;
  const double peak = term.getPeak();
  return peak >= minLargeOffset && peak < infinity ? peak : term.offset;
}

static Facts bound(Facts result, double low, double high) {
  result.low = std::isnan(low) ? -infinity : low;
  result.high = std::isnan(high) ? infinity : high;
  return result;
}

/// Keeps only what a result depends on.
static Facts transform(const Facts &operands, Growth growth,
                       double low = -infinity, double high = infinity) {
  return bound({.growth = operands.varies ? growth : Growth::Bounded,
                .varies = operands.varies,
                .isRaw = operands.isRaw && growth != Growth::Bounded,
                .isLearned = operands.isLearned,
                .isStatistic = operands.isStatistic},
               low, high);
}

FactAnalysis::FactAnalysis(func::FuncOp network) {
  for (BlockArgument input : network.getArguments())
    facts[input] = {.growth = Growth::Linear, .varies = true, .isRaw = true};
  analyze(network.front());
}

/// Describes a value whose elements are picked from all of `values`.
Facts FactAnalysis::join(ValueRange values) const {
  Facts result{.low = infinity, .high = -infinity, .isWhole = true};
  bool areStatistics = true;
  bool hasFeatures = false;
  for (Value value : values) {
    const Facts own = get(value);
    result.low = std::min(result.low, own.low);
    result.high = std::max(result.high, own.high);
    result.offset = std::max(result.offset, own.varies ? own.offset : 0);
    result.reach = std::max(result.reach, own.reach);
    result.growth = std::max(result.growth, own.growth);
    result.varies |= own.varies;
    result.isRaw |= own.isRaw;
    result.isLearned |= own.isLearned;
    hasFeatures |= own.isLearned && !own.isRaw;
    result.isWhole &= own.isWhole;
    result.isInverseStatistic |= own.isInverseStatistic;
    result.hasProbabilities |= own.hasProbabilities;
    areStatistics &= own.isStatistic || !own.varies;
  }
  result.isRaw &= !hasFeatures;
  result.isStatistic = result.varies && areStatistics;
  return result;
}

Value FactAnalysis::findNormalized(Operation *op) const {
  if (!isa<arith::DivFOp, arith::MulFOp>(op))
    return {};
  for (const unsigned index : {0, 1}) {
    const Facts own = get(op->getOperand(index));
    const Facts other = get(op->getOperand(1 - index));
    if (own.varies && !own.isStatistic &&
        (isa<arith::MulFOp>(op) ? other.isInverseStatistic
                                : index == 0 && other.isStatistic))
      return op->getOperand(index);
  }
  return {};
}

Facts FactAnalysis::inferSum(Operation *op) const {
  const Facts left = get(op->getOperand(0));
  const Facts right = get(op->getOperand(1));
  Facts result = join(op->getOperands());
  result.offset = std::max(getAddedOffset(left), getAddedOffset(right));
  result.hasProbabilities = result.isInverseStatistic = false;
  return isa<arith::AddFOp>(op)
             ? bound(result, left.low + right.low, left.high + right.high)
             : bound(result, left.low - right.high, left.high - right.low);
}

static Facts boundProduct(const Facts &result, const Facts &left,
                          const Facts &right) {
  auto multiply = [](double x, double y) {
    return x == 0 || y == 0 ? 0 : x * y;
  };
  const auto [low, high] = std::minmax(
      {multiply(left.low, right.low), multiply(left.low, right.high),
       multiply(left.high, right.low), multiply(left.high, right.high)});
  return bound(result, low, high);
}

/// A map may take one tensor as two arguments.
static Value getMapInput(Value scalar) {
  auto argument = dyn_cast<BlockArgument>(scalar);
  return argument ? argument.getOwner()->getParentOp()->getOperand(
                        argument.getArgNumber())
                  : scalar;
}

bool quantizer::isSquare(Operation *op) {
  return isa<arith::MulFOp>(op) &&
         getMapInput(op->getOperand(0)) == getMapInput(op->getOperand(1));
}

Facts FactAnalysis::inferProduct(Operation *op) const {
  const Facts left = get(op->getOperand(0));
  const Facts right = get(op->getOperand(1));
  Facts result = boundProduct(join(op->getOperands()), left, right);
  if (isSquare(op))
    result.low = std::max(result.low, 0.0);
  if (std::min(left.growth, right.growth) != Growth::Bounded)
    result.growth = Growth::Steep;
  result.hasProbabilities = left.hasProbabilities && right.hasProbabilities;
  return result;
}

Facts FactAnalysis::inferQuotient(Operation *op) const {
  const Facts top = get(op->getOperand(0));
  const Facts divisor = get(op->getOperand(1));
  Facts result = join(op->getOperands());
  result.reach = top.reach;
  result.isWhole = false;
  result.isInverseStatistic = !top.varies && divisor.isStatistic;
  // As in 1 / (1 + exp(-x)).
  result.hasProbabilities = top.low == 1 && top.high == 1 && divisor.low == 1 &&
                            divisor.growth == Growth::Steep;
  const bool isTame =
      divisor.avoidsZero() || divisor.isWhole || !divisor.varies;
  result.growth = isTame ? top.growth : Growth::Steep;
  result.isRaw &= result.growth != Growth::Bounded;
  if (divisor.low < 0 && divisor.high >= 0)
    return bound(result, -infinity, infinity);
  return boundProduct(result, top, {1 / divisor.high, 1 / divisor.low});
}

/// Of one float, or of a base and an exponent.
Facts FactAnalysis::inferFunction(Operation *op) const {
  const Facts x = get(op->getOperand(0));
  const Growth tamed = std::min(x.growth, Growth::Linear);
  return TypeSwitch<Operation *, Facts>(op)
      .Case([&](arith::NegFOp) { return bound(x, -x.high, -x.low); })
      .Case([&](math::AbsFOp) { return bound(x, 0, x.getPeak()); })
      .Case([&](math::SqrtOp) {
        return transform(x, tamed, std::sqrt(std::max(x.low, 0.0)),
                         std::sqrt(x.high));
      })
      .Case([&](math::ExpOp) {
        return transform(x, Growth::Steep, std::exp(x.low), std::exp(x.high));
      })
      .Case([&](math::LogOp) {
        return transform(x, x.avoidsZero() ? tamed : Growth::Steep,
                         std::log(x.low), std::log(x.high));
      })
      .Case([&](math::Log1pOp) {
        return transform(x, tamed, std::log1p(x.low), std::log1p(x.high));
      })
      .Case([&](math::PowFOp) {
        const bool falls = x.avoidsZero() && get(op->getOperand(1)).high <= 0;
        return transform(join(op->getOperands()),
                         falls ? Growth::Bounded : Growth::Steep,
                         x.low >= 0 ? 0 : -infinity);
      })
      .Case<math::TanhOp, math::ErfOp, math::SinOp, math::CosOp>(
          [&](Operation *) { return transform(x, Growth::Bounded, -1, 1); })
      .Case<math::FloorOp, math::CeilOp, math::RoundEvenOp>([&](Operation *) {
        Facts result = transform(x, x.growth, x.low - 1, x.high + 1);
        result.isWhole = true;
        return result;
      })
      .Default([&](Operation *) {
        const Facts all = join(op->getOperands());
        return transform(all, all.growth);
      });
}

Facts FactAnalysis::inferScalar(Operation *op) const {
  if (findNormalized(op))
    return transform(join(op->getOperands()), Growth::Bounded);
  auto clip = [&](auto pick) {
    const Facts left = get(op->getOperand(0));
    const Facts right = get(op->getOperand(1));
    Facts result = bound(join(op->getOperands()), pick(left.low, right.low),
                         pick(left.high, right.high));
    // An open bound of a clip is huge too, but is not passed on.
    result.reach = std::min(left.reach, right.reach);
    if (result.getPeak() < minLargeOffset)
      result.growth = Growth::Bounded;
    return result;
  };
  return TypeSwitch<Operation *, Facts>(op)
      .Case([](arith::ConstantOp constant) {
        auto value = dyn_cast<FloatAttr>(constant.getValue());
        return value ? describeConstants<double>(value.getValueAsDouble())
                     : Facts();
      })
      .Case<arith::AddFOp, arith::SubFOp>(
          [&](Operation *) { return inferSum(op); })
      .Case([&](arith::MulFOp) { return inferProduct(op); })
      .Case([&](arith::DivFOp) { return inferQuotient(op); })
      .Case<arith::MaximumFOp, arith::MaxNumFOp>(
          [&](Operation *) { return clip(std::ranges::max); })
      .Case<arith::MinimumFOp, arith::MinNumFOp>(
          [&](Operation *) { return clip(std::ranges::min); })
      .Case([&](arith::SelectOp select) {
        Facts result = join(op->getOperands().drop_front());
        result.isWhole &= result.varies;
        result.varies |= get(select.getCondition()).varies;
        return result;
      })
      .Case<arith::CmpFOp, arith::CmpIOp>([&](Operation *) {
        return transform(join(op->getOperands()), Growth::Bounded, 0, 1);
      })
      .Case<arith::ExtFOp, arith::TruncFOp, arith::ExtUIOp>(
          [&](Operation *) { return get(op->getOperand(0)); })
      .Case<arith::SIToFPOp, arith::UIToFPOp>([&](Operation *) {
        Facts result = get(op->getOperand(0));
        result.isWhole = true;
        return result;
      })
      .Default([&](Operation *) { return inferFunction(op); });
}

Facts FactAnalysis::inferContraction(Operation *op) const {
  const Facts left = get(op->getOperand(0));
  const Facts right = get(op->getOperand(1));
  const Facts bias = op->getNumOperands() > 2 ? get(op->getOperand(2))
                                              : describeConstants<double>(0.0);
  const Facts all = join(op->getOperands());
  // A sum of powers, as in a mel filter bank, is a power.
  const bool isPositive = left.low >= 0 && right.low >= 0;
  Growth growth =
      isPositive ? all.growth : std::min(all.growth, Growth::Linear);
  if (std::min(left.growth, right.growth) != Growth::Bounded)
    growth = Growth::Steep;
  Facts result = transform(all, growth, isPositive ? bias.low : -infinity);
  result.offset = getAddedOffset(bias);
  result.reach = bias.reach;
  result.isLearned = true;
  // A small matrix is a gain or a change of axes, and a filter that keeps its
  // channel smooths it. Neither is a layer of features.
  ArrayRef<int64_t> weight = nn::getShape(op->getOperand(1));
  result.isRaw &=
      !right.varies &&
      (isa<nn::MatMulOp>(op)
           ? llvm::product_of(weight) <= maxTinyWeight
           : weight[1] == 1 &&
                 weight[0] == nn::getShape(op->getOperand(0)).back());
  result.isStatistic = false;
  return result;
}

Facts FactAnalysis::inferReduction(Operation *op) const {
  const nn::Combiner combiner =
      op->getAttrOfType<nn::CombinerAttr>("combiner").getValue();
  Facts result = get(op->getOperand(0));
  result.reach = Reach::Ordinary;
  result.isStatistic |= isa<nn::ReduceOp>(op);
  if (combiner == nn::Combiner::Product)
    return transform(result, Growth::Steep, result.low >= 0 ? 0 : -infinity);
  if (combiner != nn::Combiner::Sum)
    return result;
  result.hasProbabilities = false;
  return bound(result, result.low >= 0 ? 0 : -infinity,
               result.high <= 0 ? 0 : infinity);
}

Facts FactAnalysis::inferBody(Operation *parent) {
  Block &body = parent->getRegion(0).front();
  for (auto [argument, operand] :
       llvm::zip(body.getArguments(), parent->getOperands())) {
    const Facts outer = get(operand);
    facts[argument] = outer;
  }
  analyze(body);
  return get(body.getTerminator()->getOperand(0));
}

Facts FactAnalysis::infer(Operation *op) {
  if (isa<nn::MapOp>(op->getParentOp()))
    return inferScalar(op);
  return TypeSwitch<Operation *, Facts>(op)
      .Case(describeConstant)
      .Case<nn::KernelOp, nn::MapOp>([&](Operation *) { return inferBody(op); })
      .Case([&](nn::RecurOp) {
        Facts result = transform(join(op->getOperands()), Growth::Linear);
        result.isLearned = true;
        result.isRaw = false;
        return result;
      })
      .Case<nn::ReshapeOp, nn::RegroupOp, nn::TransposeOp, nn::SliceOp,
            nn::MovingSliceOp>(
          [&](Operation *) { return get(op->getOperand(0)); })
      .Case([&](nn::ConcatOp) {
        Facts result = join(op->getOperands());
        result.isRaw = llvm::any_of(
            op->getOperands(), [&](Value part) { return get(part).isRaw; });
        return result;
      })
      .Case([&](nn::ScatterOp) { return join(op->getOperands().drop_back()); })
      .Case([&](nn::GatherOp gather) {
        Facts result = get(gather.getInput());
        if (!result.varies && get(gather.getIndices()).varies) {
          result.varies = true;
          result.offset =
              result.getPeak() >= minLargeOffset ? result.getPeak() : 0;
        }
        return result;
      })
      .Case<nn::ConvOp, nn::MatMulOp>(
          [&](Operation *) { return inferContraction(op); })
      .Case<nn::ReduceOp, nn::PoolOp, nn::ScanOp>(
          [&](Operation *) { return inferReduction(op); })
      .Case([&](nn::SoftmaxOp softmax) {
        const Facts scores = get(softmax.getInput());
        Facts result = softmax.getLog()
                           ? transform(scores, Growth::Linear, -infinity, 0)
                           : transform(scores, Growth::Bounded, 0, 1);
        result.reach = softmax.getLog() ? scores.reach : Reach::Ordinary;
        result.hasProbabilities = !softmax.getLog();
        return result;
      })
      .Default([&](Operation *) {
        return transform(join(op->getOperands()), Growth::Linear);
      });
}

void FactAnalysis::analyze(Block &block) {
  for (Operation &op : block.without_terminator()) {
    const Facts result = infer(&op);
    for (Value value : op.getResults())
      facts[value] = result;
  }
}
