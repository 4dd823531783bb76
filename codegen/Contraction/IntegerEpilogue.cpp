//===- IntegerEpilogue.cpp - A tile's sums under posit arithmetic ---------===//

#include "codegen/Contraction/ContractionEpilogue.h"
#include "codegen/Contraction/ExactSums.h"
#include "codegen/Elements/FixedPointRounding.h"
#include "codegen/Elements/IntegerSums.h"
#include "codegen/Loops/Combiners.h"
#include "codegen/Loops/VectorLoops.h"
#include "codegen/Reals/Real.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static std::optional<FixedPointRounding> planRounding(const TiledLayer &layer) {
  using Source = FixedPointSum::Source;
  const ContractionPlan &plan = layer.plan;
  if (!plan.weights || InputBand::hasExponents(plan, layer.op) ||
      !plan.hasAtMostSums(plan.roundsInput ? 1 : Source::maxPartials))
    return std::nullopt;
  double largest = 0;
  for (const Segment &segment : plan.segments)
    largest = std::max<double>(largest, segment.unit);
  Source source{{}, plan.roundsInput};
  for (const Segment &segment : plan.segments)
    source.ratios.push_back(segment.unit / largest);
  std::optional<ScaledSum> sum = describeSum(layer, largest);
  return sum ? FixedPointRounding::of(layer.stored, {*sum, source})
             : std::nullopt;
}

namespace {
class IntegerEpilogue : public ContractionEpilogue {
public:
  IntegerEpilogue(const TiledLayer &layer,
                  std::optional<FixedPointRounding> planned);

  void addSegment(const Panel &panel, At offsets, size_t segment,
                  const Index &repeat, ArrayRef<Lanes> tile) override;
  void finish() override;

private:
  void finishRun(const Panel &panel, const Index &start,
                 const Index &positions) override;
  Lanes findNaR();
  std::optional<Lanes> findInputExponent();

  /// Each segment's unit is a whole number of these.
  float unit;
  /// The exponent of the unit that the input is rounded to, if there is one.
  std::optional<Lanes> inputExponent;
  Lanes hasNaR;
  std::optional<FixedPointRounding> rounding;
  /// For `rounding`, the sums of each segment apart.
  SmallVector<Buffer, 1> partials;
};
} // namespace

IntegerEpilogue::IntegerEpilogue(const TiledLayer &layer,
                                 std::optional<FixedPointRounding> planned)
    : ContractionEpilogue(
          layer, layer.evaluator.getEmitter().getIntegerType(
                     planned || layer.plan.hasAtMostSums(1) ? 32 : 64)),
      unit(findCommonUnit(plan.segments)), inputExponent(findInputExponent()),
      hasNaR(findNaR()), rounding(std::move(planned)), partials{sums} {
  if (inputExponent)
    band.setUnitExponent(*inputExponent);
  while (rounding && partials.size() < plan.segments.size())
    partials.push_back(memory.allocateScratch(
        sums.elementType, plan.getBandPositions() * plan.panelWidth));
}

std::optional<Lanes> IntegerEpilogue::findInputExponent() {
  if (!plan.roundsInput || InputBand::hasExponents(plan, op))
    return std::nullopt;
  Value input = op->getOperand(0);
  return band.findExponent(emitter.getDomain(input), [&](At at) {
    return evaluator.evaluate(input, at);
  });
}

Lanes IntegerEpilogue::findNaR() {
  if (plan.roundsInput)
    return inputExponent ? *inputExponent > Real::maxExponent
                         : emitter.constant(emitter.getI1Type(), 0);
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
             emitter, nn::Combiner::Min, type, emitter.getDomain(input),
             emitter.getIsa().getByteLanes(),
             [&](At at) {
               return evaluator.evaluateViews(input, at, getByte).to(type);
             })
      .equals(INT8_MIN);
}

void IntegerEpilogue::addSegment(const Panel &, At offsets, size_t segment,
                                 const Index &, ArrayRef<Lanes> tile) {
  int64_t factor = std::llround(double{plan.segments[segment].unit} / unit);
  for (auto [partial, offset] : llvm::zip(tile, offsets)) {
    if (rounding) {
      emitter.store(partial, partials[segment], offset);
      continue;
    }
    Lanes sum = partial.to(sums.elementType) * factor;
    if (segment > 0 || startsFromZero())
      sum = sum + emitter.load(sums, offset);
    emitter.store(sum, sums, offset);
  }
}

void IntegerEpilogue::finishRun(const Panel &panel, const Index &start,
                                const Index &positions) {
  Index firstPosition = getFirstPosition(panel);
  auto emitElement = [&](const Index &step, const Index &column) {
    const Index row = start + step;
    Index position = firstPosition + row;
    Index channel = panel.firstChannel + column;
    FixedPointSum::Counts counts{{}, inputExponent};
    for (Buffer partial : partials)
      counts.partials.push_back(
          emitter.load(partial, row * plan.panelWidth + column));
    if (rounding) {
      Index offset = position * (shape.groups * shape.outputChannels) + channel;
      return emitter.store(rounding->emit(evaluator, counts, offset, channel),
                           destination, offset);
    }
    Lanes factor = memory.loadTable(op, 0, [&] { return std::vector{unit}; });
    Lanes total = counts.partials.front();
    std::optional<Lanes> exponent = inputExponent;
    if (InputBand::hasExponents(plan, op)) {
      exponent = band.loadExponent(row);
      factor = factor.unless(*exponent > Real::maxExponent, double{NAN});
    }
    Lanes sum = exponent ? scaleCount(emitter, total, *exponent)
                         : total.to(emitter.getF32Type());
    storeSum(evaluator, op, plan.weights->scale,
             sum * factor.unless(hasNaR, double{NAN}), position, channel,
             stored, destination);
  };
  // A scalar core keeps a channel's constants in registers down the band.
  if (emitter.getIsa().isScalar())
    return emitter.loops({panel.width, positions},
                         [&](At at) { emitElement(at[1], at[0]); });
  // So does a vector core, if a row's vectors are written out one by one.
  int64_t lanes = evaluator.getLoopLanes();
  int64_t step = rounding && panel.width == 2 * lanes ? lanes : panel.width;
  forEachVector(emitter, {positions, step}, lanes, [&](At at) {
    for (int64_t first = 0; first < panel.width; first += step)
      emitElement(at[0], at[1] + first);
  });
}

void IntegerEpilogue::finish() {
  if (!rounding)
    return;
  if (llvm::any_of(op->getUsers(), program::isLayerGuard))
    evaluator.guard(hasNaR.equals(0), hasNaR, hasNaR, nn::Fault::NotFinite);
  const Domain runs = emitter.getDomain(mergeFixedAxes(nn::getExtents(stored)));
  emitter.ifElse(hasNaR, [&] {
    emitter.loops(runs, [&](At at) {
      emitter.store(
          emitter.constant(destination.elementType, rounding->getNaR()),
          destination, linearize(at, runs.getBounds()));
    });
  });
}

std::unique_ptr<ContractionEpilogue>
codegen::createIntegerEpilogue(const TiledLayer &layer) {
  return std::make_unique<IntegerEpilogue>(layer, planRounding(layer));
}
