//===- IntegerEpilogue.cpp - A tile's sums under posit arithmetic ---------===//

#include "codegen/Kernels/IntegerEpilogue.h"
#include "codegen/Integer/Real.h"
#include "codegen/Kernels/Combiners.h"
#include "codegen/Kernels/IntegerSums.h"
#include "codegen/Kernels/VectorLoops.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using At = ArrayRef<Index>;

/// Euclid's algorithm is exact on floats.
static float findCommonUnit(const ContractionPlan &plan) {
  float common = 0;
  for (const Segment &segment : plan.segments)
    for (float other = segment.unit; other != 0;)
      common = std::exchange(other, std::fmod(common, other));
  return common;
}

bool IntegerEpilogue::accepts(const ContractionPlan &plan) {
  if (!plan.isExact || plan.getGroupScales())
    return false;
  double units = 0;
  for (const Segment &segment : plan.segments)
    units += double{segment.unit} * static_cast<double>(segment.repeats);
  return units / findCommonUnit(plan) <= INT32_MAX;
}

static Type getSumType(const ContractionPlan &plan, Emitter &emitter) {
  bool isWhole = plan.segments.size() == 1 && plan.segments[0].repeats == 1;
  return emitter.getIntegerType(isWhole ? 32 : 64);
}

IntegerEpilogue::IntegerEpilogue(const ContractionPlan &plan, Operation *op,
                                 InputBand &band, Value stored,
                                 Evaluator &evaluator)
    : ContractionEpilogue(plan, op, band, evaluator,
                          getSumType(plan, evaluator.getEmitter())),
      unit(findCommonUnit(plan)),
      inputExponent(plan.roundsInput ? std::optional(findInputExponent())
                                     : std::nullopt),
      hasNaR(inputExponent ? *inputExponent > Real::maxExponent : findNaR()),
      rounding(planRounding(stored)) {
  if (inputExponent)
    band.setUnitExponent(*inputExponent);
}

Lanes IntegerEpilogue::findInputExponent() {
  Value input = op->getOperand(0);
  Lanes top = reduceToScalar(
      emitter, nn::Combiner::Max, emitter.getI32Type(), nn::getShape(input),
      evaluator.getLoopLanes(), [&](At at) {
        return openReal(emitter, evaluator.evaluate(input, at)).exponent;
      });
  return top.max(Real::zeroExponent) + (1 - roundedInputBits);
}

Lanes IntegerEpilogue::findNaR() {
  // A byte that is the lowest only for NaR.
  Type byte = emitter.getI8Type();
  auto getByte = [&](Value leaf, At at) {
    auto dequantize = leaf.getDefiningOp<posit::DequantizeOp>();
    if (!dequantize)
      return emitter.constant(byte, 0);
    Lanes codes = evaluator.evaluate(dequantize.getInput(), at);
    int64_t width = getPackedWidth(dequantize.getInput());
    return width == CHAR_BIT
               ? codes
               : codes.equals(llvm::minIntN(width)).to(byte) & INT8_MIN;
  };
  Value input = op->getOperand(0);
  Type type = emitter.getIsa().isScalar() ? emitter.getI32Type() : byte;
  return reduceToScalar(
             emitter, nn::Combiner::Min, type, nn::getShape(input),
             emitter.getIsa().getByteLanes(),
             [&](At at) {
               return evaluator.evaluateViews(input, at, getByte).to(type);
             })
      .equals(INT8_MIN);
}

std::optional<FixedPointRounding>
IntegerEpilogue::planRounding(Value stored) const {
  int64_t channels = shape.groups * shape.outputChannels;
  std::optional<nn::ConstantData> scales =
      nn::ConstantData::of(plan.weights->scale);
  std::optional<PerChannel> biases =
      op->getNumOperands() > 2 ? readPerChannel(op->getOperand(2), channels)
                               : PerChannel(channels, 0);
  if (!sums.elementType.isInteger(32) || !scales || !biases)
    return std::nullopt;
  PerChannel units;
  for (int64_t channel : llvm::seq(channels))
    units.push_back(double{unit} *
                    scales->get<float>(scales->size() == 1 ? 0 : channel));
  return FixedPointRounding::of(
      stored, {op->getResult(0), units, *biases, plan.roundsInput});
}

void IntegerEpilogue::addSegment(const Panel &panel, const Index &firstPosition,
                                 size_t segment, const Index &,
                                 ArrayRef<Lanes> tile) {
  int64_t factor = std::llround(double{plan.segments[segment].unit} / unit);
  for (auto [part, offset] :
       llvm::zip(tile, locateTile(panel, firstPosition))) {
    Lanes sum = part.to(sums.elementType) * factor;
    if (segment > 0 || startsFromZero())
      sum = sum + emitter.load(sums, offset);
    emitter.store(sum, sums, offset);
  }
}

void IntegerEpilogue::finishPanel(const Panel &panel, Value stored,
                                  Buffer destination) {
  Index firstPosition = getFirstPosition(panel);
  auto emitElement = [&](const Index &row, const Index &column) {
    Index position = firstPosition + row;
    Index channel = panel.firstChannel + column;
    Lanes counts = emitter.load(sums, row * plan.panelWidth + column);
    if (rounding) {
      Index offset = position * (shape.groups * shape.outputChannels) + channel;
      return emitter.store(
          rounding->emit(evaluator, counts, inputExponent, offset, channel),
          destination, offset);
    }
    Lanes factor = memory.loadTable(op, 0, [&] { return std::vector{unit}; });
    Lanes sum = inputExponent ? scaleCount(emitter, counts, *inputExponent)
                              : counts.to(emitter.getF32Type());
    storeSum(evaluator, op, plan.weights->scale,
             sum * factor.unless(hasNaR, double{NAN}), position, channel,
             stored, destination);
  };
  // A scalar core keeps a channel's constants in registers down the band.
  int64_t positions = plan.getBandPositions();
  if (emitter.getIsa().isScalar())
    return emitter.loops({panel.width, positions},
                         [&](At at) { emitElement(at[1], at[0]); });
  forEachVector(emitter, {positions, panel.width}, evaluator.getLoopLanes(),
                [&](At at) { emitElement(at[0], at[1]); });
}

void IntegerEpilogue::finish(Buffer destination) {
  if (!rounding)
    return;
  int64_t size = nn::getTensorType(op->getResult(0)).getNumElements();
  emitter.ifElse(hasNaR, [&] {
    emitter.loop(size, [&](const Index &offset) {
      emitter.store(
          emitter.constant(destination.elementType, rounding->getNaR()),
          destination, offset);
    });
  });
}
