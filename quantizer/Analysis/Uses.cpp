//===- Uses.cpp - The precision that each tensor's uses need --------------===//

#include "quantizer/Analysis/Uses.h"

#include "dialect/NN/IR/Constants.h"
#include "quantizer/Analysis/StoredTensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

namespace {
enum : uint16_t {
  // What a value reaches with no layer of weights between.
  Softmax = 1 << 0,
  Norm = 1 << 1,
  Output = 1 << 2,

  // What it is for.
  Whole = 1 << 3,
  Angle = 1 << 4,
  Difference = 1 << 5,
  Logarithm = 1 << 6,
  Divisor = 1 << 7,
  AddedConstant = 1 << 8,

  // What a constant's product is for.
  FeedsAngle = 1 << 9,
  FeedsRatio = 1 << 10,
  /// It makes terms that may be far larger than their sum.
  MayCancel = 1 << 11,
  MayCancelDeeply = 1 << 12,

  /// It is squared, or loses its sign.
  Magnitude = 1 << 13,

  Reaches = Softmax | Norm | Output,
  Absolute = Whole | Angle | Difference,
  Relative = Logarithm | Divisor,
};
} // namespace

/// A constant under this is an epsilon, and no mean.
static constexpr double minSubtracted = 0.01;

/// A larger weight is a trained layer, and no set of coefficients.
static constexpr int64_t maxCoefficients = 65536;
static constexpr int64_t maxLinearModel = 1024;

/// A first layer whose typical bias is this large takes a mean off its input.
static constexpr double minCancellingBias = 8;
static constexpr double minDeeplyCancellingBias = 256;

UseAnalysis::UseAnalysis(func::FuncOp network) : facts(network) {
  for (Value output : network.front().getTerminator()->getOperands())
    mark(output, Output);
  for (Operation &op : llvm::reverse(network.front().without_terminator()))
    visit(&op);
  findPinned(network);
}

void UseAnalysis::findPinned(func::FuncOp network) {
  for (auto kernel : llvm::reverse(network.front().getOps<nn::KernelOp>())) {
    auto hasMark = [&](StringRef mark) {
      return llvm::any_of(kernel.getOps<nn::MapOp>(),
                          [&](nn::MapOp map) { return map.hasMark(mark); });
    };
    if (nn::getFoundSize(kernel) || hasMark(nn::MapOp::exactMark))
      exact.insert(kernel);
    if (exact.contains(kernel))
      exact.insert_range(kernel.getInputs());
    if (hasMark(nn::MapOp::unroundedMark)) {
      unrounded.insert(kernel);
      unrounded.insert_range(kernel.getInputs());
    }
  }
}

bool UseAnalysis::feedsSoftmax(Value tensor) const {
  return uses.lookup(tensor) & Softmax;
}

bool UseAnalysis::reachesOutput(Value tensor) const {
  return uses.lookup(tensor) & Output;
}

bool UseAnalysis::isMask(Value tensor) const {
  return facts.get(tensor).reach != Reach::Ordinary && feedsSoftmax(tensor);
}

/// Whether some of a table is chosen by the sizes alone, as a position's row
/// is.
static bool isReadByPosition(Value table, function_ref<bool(Value)> varies) {
  return table.getDefiningOp<nn::ConstantOp>() &&
         llvm::any_of(getInnerUses(table), [&](OpOperand *use) {
           Operation *user = use->getOwner();
           return isa<nn::GatherOp, nn::SliceOp, nn::MovingSliceOp>(user) &&
                  !varies(user->getResult(0)) &&
                  !nn::hasFixedShape(user->getResult(0));
         });
}

Need UseAnalysis::getNeed(Value tensor) const {
  const Facts own = facts.get(tensor);
  const Uses all = uses.lookup(tensor);
  if (exact.contains(tensor))
    return {floatWidth, "a length or a tree's branch depends on it"};
  if (unrounded.contains(tensor))
    return {floatWidth, "it is a step of an operator that needs its digits"};
  if (all & Whole)
    return {floatWidth, "it is rounded, compared or cast to an integer"};
  if (own.varies && own.isWhole)
    return {floatWidth, "it holds whole numbers"};
  if (!own.varies && !nn::hasFixedShape(tensor))
    return {floatWidth, "it follows from the sizes alone"};
  if (all & Angle)
    return {floatWidth, "it makes an angle"};
  if (all & Difference)
    return {floatWidth, "small differences from it count"};
  if (all & Logarithm)
    return {floatWidth, "its logarithm is taken"};
  if (all & Divisor)
    return {floatWidth, "it makes a divisor"};
  const bool isLarge = own.offset >= minLargeOffset;
  if (all & AddedConstant)
    return {isLarge ? floatWidth : middleWidth,
            "it is a constant that is added"};
  if (all & Output && own.varies && own.offset > 0)
    return {isLarge ? floatWidth : wideWidth,
            "it carries an added constant to an output"};
  if (all & FeedsAngle)
    return {wideWidth, "its product is an angle"};
  if (all & FeedsRatio)
    return {wideWidth, "its product goes to a logarithm or a divisor"};
  if (isReadByPosition(tensor,
                       [&](Value part) { return facts.get(part).varies; }))
    return {wideWidth, "calibration may not reach all of its positions"};
  return {};
}

unsigned UseAnalysis::getUncalibratedWidth(Value tensor) const {
  const Uses all = uses.lookup(tensor);
  if (all & MayCancelDeeply)
    return floatWidth;
  return facts.get(tensor).varies || all & (MayCancel | AddedConstant | Output)
             ? wideWidth
             : narrowWidth;
}

void UseAnalysis::mark(Value value, Uses added) {
  if (!isa<FloatType>(getElementTypeOrSelf(value)))
    added &= Reaches;
  if (added != 0)
    uses[value] |= added;
}

/// The two terms of a sum or a difference.
void UseAnalysis::visitTerms(Operation *op, Uses result) {
  for (const unsigned index : {0, 1}) {
    const Facts own = facts.get(op->getOperand(index));
    const Facts other = facts.get(op->getOperand(1 - index));
    Uses added = result & ~Magnitude;
    hasDistance |= isa<arith::SubFOp>(op) && result & Magnitude &&
                   own.isLearned && !own.isStatistic && other.varies &&
                   !other.isStatistic;
    // A bias that is too large to be folded into its layer.
    if (own.isLearned && !other.varies && !(result & (Output | Softmax)) &&
        other.getPeak() >= minDeeplyCancellingBias)
      added |= MayCancelDeeply;
    // Exporters write the subtraction of a constant as a sum too.
    const bool subtracts =
        isa<arith::SubFOp>(op) || (!other.varies && other.low < 0);
    const bool hasMean = own.isRaw
                             ? other.getPeak() >= minSubtracted
                             : own.offset >= minLargeOffset && !other.varies &&
                                   other.getPeak() >= minLargeOffset;
    const bool isBaseline = own.isRaw && other.isLearned && result & Output;
    if (own.varies && !(result & Softmax) &&
        ((subtracts && hasMean) || isBaseline))
      added |= Difference;
    // Embeddings of positions and attention's biases are weights like others.
    if (!own.varies && other.varies && !(result & (Norm | Softmax)))
      added |= AddedConstant;
    mark(op->getOperand(index), added);
  }
}

void UseAnalysis::visitComparison(Operation *op) {
  using enum arith::CmpFPredicate;
  const bool isEquality = llvm::is_contained(
      {OEQ, ONE, UEQ, UNE}, cast<arith::CmpFOp>(op).getPredicate());
  if (op->getOperand(0) == op->getOperand(1))
    return;
  for (const unsigned index : {0, 1}) {
    const Facts own = facts.get(op->getOperand(index));
    const Facts other = facts.get(op->getOperand(1 - index));
    // Every format keeps zeros and signs.
    if (other.getPeak() == 0 || (!other.varies && std::isinf(other.getPeak())))
      continue;
    if (isEquality || own.isRaw || (other.isRaw && !own.isLearned))
      mark(op->getOperand(index), Whole);
  }
}

/// Whether a map is the model's own quantizer, which expects noise.
static bool quantizes(Block &body) {
  return !body.getOps<math::RoundEvenOp>().empty() &&
         body.getTerminator()->getOperand(0).getType().isInteger();
}

void UseAnalysis::visitScalar(Operation *op, Uses result) {
  auto markAll = [&](Uses added) {
    for (Value operand : op->getOperands())
      mark(operand, added);
  };
  auto needNearZero = [&](unsigned index, Uses use) {
    const Facts own = facts.get(op->getOperand(index));
    mark(op->getOperand(index), own.avoidsZero() ? 0 : use);
  };
  markAll(result & Softmax);
  if (isa<math::AbsFOp>(op) || isSquare(op))
    markAll(Magnitude);
  if (quantizes(*op->getBlock()))
    return;
  if (isa<arith::DivFOp>(op))
    needNearZero(1, Divisor);
  if (Value normalized = facts.findNormalized(op)) {
    mark(normalized, Norm | (result & Absolute));
    return;
  }
  TypeSwitch<Operation *>(op)
      .Case<arith::AddFOp, arith::SubFOp>(
          [&](Operation *) { visitTerms(op, result); })
      .Case<arith::MulFOp, arith::NegFOp, arith::SelectOp, arith::MaximumFOp,
            arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp,
            arith::ExtFOp, arith::TruncFOp, math::AbsFOp, math::SqrtOp>(
          [&](Operation *) { markAll(result); })
      .Case([&](arith::DivFOp quotient) {
        mark(quotient.getLhs(), result);
        needNearZero(1, result & (Absolute | Relative));
      })
      .Case([&](arith::CmpFOp) { visitComparison(op); })
      .Case<math::FloorOp, math::CeilOp, math::RoundEvenOp, arith::RemFOp,
            arith::FPToSIOp, arith::FPToUIOp>(
          [&](Operation *) { markAll(Whole); })
      .Case<math::SinOp, math::CosOp>([&](Operation *) { markAll(Angle); })
      .Case([&](math::LogOp) {
        const Facts own = facts.get(op->getOperand(0));
        hasLogOfLevel |= !own.avoidsZero() && own.growth != Growth::Bounded;
        needNearZero(0, Logarithm);
      })
      .Case([&](math::PowFOp power) {
        // A root, like a logarithm, magnifies what is small.
        if (facts.get(power.getRhs()).low < 0.5)
          needNearZero(0, Divisor);
        markAll(result & (Absolute | Relative));
      })
      .Case([&](math::ExpOp) {
        // The logarithm of a sum of exponentials treats a mask as a softmax
        // does.
        markAll((result & (Whole | Angle | MayCancelDeeply)) |
                (result & Logarithm ? Softmax : 0));
      });
}

static double findMedianMagnitude(Value tensor) {
  const std::optional<nn::ConstantData> data = nn::ConstantData::of(tensor);
  if (!data || data->size() == 0)
    return 0;
  std::vector<float> magnitudes(data->size());
  for (auto [index, magnitude] : llvm::enumerate(magnitudes))
    magnitude = std::abs(data->get<float>(static_cast<int64_t>(index)));
  const auto middle = magnitudes.begin() + (data->size() / 2);
  std::nth_element(magnitudes.begin(), middle, magnitudes.end());
  return *middle;
}

/// A use passes through a fixed transform of the inputs, such as a Fourier
/// basis. The layers of a trained network tolerate noise, so there it ends.
void UseAnalysis::visitContraction(Operation *op, Uses result) {
  for (const unsigned index : {0, 1}) {
    Value operand = op->getOperand(index);
    const Facts own = facts.get(operand);
    const Facts other = facts.get(op->getOperand(1 - index));
    const bool isFirst =
        (own.isRaw || !own.isLearned) && (other.isRaw || !other.isLearned);
    const bool isPositive = own.low >= 0 && other.low >= 0;
    if (isFirst)
      mark(operand, result & (Whole | Angle | MayCancelDeeply));
    else
      hasFineUse |= (result & (Whole | Angle)) != 0;
    if (facts.get(op->getResult(0)).isRaw)
      mark(operand, result & Absolute);
    // Kernel methods sum positive features with large weights of both signs.
    auto isKernelMethod = [&](const Facts &features, Value weight) {
      return features.growth == Growth::Steep && features.low >= 0 &&
             !isPositive && nn::countElements(weight) <= maxCoefficients;
    };
    if (own.varies) {
      if (!other.varies && isKernelMethod(own, op->getOperand(1 - index)))
        mark(operand, MayCancelDeeply);
      mark(operand, isFirst || isPositive ? result & Relative : 0);
      continue;
    }
    if (result & Angle)
      mark(operand, FeedsAngle);
    if (result & (isFirst || isPositive ? Relative : Logarithm))
      mark(operand,
           FeedsRatio | (isFirst && !isPositive ? MayCancelDeeply : 0));
    if (other.growth == Growth::Steep)
      mark(operand,
           isKernelMethod(other, operand) ? MayCancelDeeply : MayCancel);
    if (!other.isRaw)
      continue;
    // A linear model may pass on a level, which its weights must sum to.
    if (result & Output && nn::countElements(operand) <= maxLinearModel)
      mark(operand, MayCancel);
    if (op->getNumOperands() < 3 || result & Output)
      continue;
    const double bias = findMedianMagnitude(op->getOperand(2));
    if (bias >= minCancellingBias)
      mark(operand, MayCancel);
    if (bias >= minDeeplyCancellingBias)
      for (Value factor : op->getOperands().take_front(2))
        mark(factor, MayCancelDeeply);
  }
}

void UseAnalysis::visitBody(Operation *parent, Uses result) {
  Block &body = parent->getRegion(0).front();
  mark(body.getTerminator()->getOperand(0), result);
  for (Operation &op : llvm::reverse(body.without_terminator()))
    visit(&op);
  for (auto [argument, operand] :
       llvm::zip(body.getArguments(), parent->getOperands()))
    mark(operand, uses.lookup(argument));
}

void UseAnalysis::visit(Operation *op) {
  const Uses result = uses.lookup(op->getResult(0));
  if (isa<nn::MapOp>(op->getParentOp()))
    return visitScalar(op, result);
  TypeSwitch<Operation *>(op)
      .Case<nn::KernelOp, nn::MapOp>(
          [&](Operation *) { visitBody(op, result); })
      .Case<nn::ReshapeOp, nn::RegroupOp, nn::TransposeOp, nn::SliceOp,
            nn::MovingSliceOp, nn::ConcatOp, nn::ScatterOp>([&](Operation *) {
        for (Value operand : op->getOperands())
          mark(operand, result);
      })
      .Case([&](nn::GatherOp gather) {
        const bool isOffset = result & Output && !(result & Norm) &&
                              facts.get(gather).offset >= minLargeOffset;
        mark(gather.getInput(),
             (result & ~Output) | (isOffset ? Difference : 0));
      })
      .Case<nn::ReduceOp, nn::PoolOp, nn::ScanOp>([&](Operation *) {
        // The noise of many terms averages out in a norm's statistic.
        Value input = op->getOperand(0);
        mark(input, result & (Absolute | Logarithm | MayCancelDeeply |
                              (facts.get(input).isRaw ? Divisor : 0)));
      })
      .Case([&](nn::SoftmaxOp softmax) { mark(softmax.getInput(), Softmax); })
      .Case<nn::ConvOp, nn::MatMulOp>(
          [&](Operation *) { visitContraction(op, result); });
}
