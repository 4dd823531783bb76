//===- FloatEpilogue.cpp - Finishes a layer's sums in f32 -----------------===//

#include "codegen/Contraction/ContractionEpilogue.h"
#include "codegen/Elements/FloatRounding.h"
#include "codegen/Loops/VectorLoops.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static constexpr int64_t maxUnrolledVectors = 4;

namespace {
class FloatEpilogue : public ContractionEpilogue {
public:
  FloatEpilogue(const TiledLayer &layer, Type sumType,
                std::optional<FloatRounding> rounding)
      : ContractionEpilogue(layer, sumType), rounding(std::move(rounding)) {}

  void addSegment(const Panel &panel, At offsets, size_t segment,
                  const Index &repeat, ArrayRef<Lanes> tile) override;

private:
  Lanes loadUnit(size_t segment);
  Lanes loadGroupScales(const Panel &panel, const GroupScales &scales,
                        const Index &channel);
  std::optional<Lanes> loadFactors(const Panel &panel, size_t segment,
                                   const Index &repeat);

  void finishRun(const Panel &panel, const Index &first,
                 const Index &count) override;

  std::optional<FloatRounding> rounding;
};
} // namespace

Lanes FloatEpilogue::loadUnit(size_t segment) {
  Lanes unit = memory.loadTable(op, static_cast<int64_t>(segment), [&] {
    std::vector<float> units;
    for (const Segment &each : plan.segments)
      units.push_back(each.unit);
    return units;
  });
  return unit.unless(band.sawNaR(), double{NAN});
}

/// The scales of a panel's columns at one input channel.
Lanes FloatEpilogue::loadGroupScales(const Panel &panel,
                                     const GroupScales &scales,
                                     const Index &channel) {
  int64_t groups = shape.getSummedChannels() / scales.channels;
  Index offset = panel.firstChannel * groups +
                 emitter.floorDiv(channel, scales.channels) * panel.width +
                 emitter.getLaneNumber(panel.width);
  return memory.loadTable(&op->getOpOperand(1), offset,
                          [&] { return packGroupScales(plan, scales); });
}

/// What a segment's sums are multiplied by, if anything, in each column.
std::optional<Lanes> FloatEpilogue::loadFactors(const Panel &panel,
                                                size_t segment,
                                                const Index &repeat) {
  if (!sums.elementType.isF32())
    return std::nullopt;
  const GroupScales *scales = plan.getGroupScales();
  if (!scales)
    return plan.dot->sumsCounts() ? std::optional(loadUnit(segment))
                                  : std::nullopt;
  const Segment &summed = plan.segments[segment];
  Lanes factors = loadGroupScales(
      panel, *scales, repeat * summed.channels + summed.firstChannel);
  return plan.dot->sumsCounts() ? factors * loadUnit(segment) : factors;
}

void FloatEpilogue::addSegment(const Panel &panel, At offsets, size_t segment,
                               const Index &repeat, ArrayRef<Lanes> tile) {
  int64_t lanes = plan.tileLanes;
  int64_t registers = plan.countRegisters(panel.width);
  std::optional<Lanes> factors = loadFactors(panel, segment, repeat);
  for (int64_t i = 0; i < std::ssize(tile); ++i) {
    Lanes sum = tile[i].to(sums.elementType);
    if (factors) {
      Lanes factor = factors->size() == 1
                         ? *factors
                         : factors->slice(i % registers * lanes, lanes);
      sum = segment > 0 || startsFromZero()
                ? sum.fma(factor, emitter.load(sums, offsets[i]))
                : sum * factor;
    }
    emitter.store(sum, sums, offsets[i]);
  }
}

void FloatEpilogue::finishRun(const Panel &panel, const Index &first,
                              const Index &count) {
  Index firstPosition = getFirstPosition(panel) + first;
  auto locate = [&](At at) {
    return (firstPosition + at[0]) * (shape.groups * shape.outputChannels) +
           panel.firstChannel + at[1];
  };
  auto emitElement = [&](At at) {
    Lanes sum = emitter.load(sums, (first + at[0]) * blockWidth + at[1]);
    if (!rounding && !sum.isFloat())
      sum = sum.to(emitter.getF32Type()) * loadUnit(0);
    if (std::optional<Lanes> unit = band.loadUnit(first + at[0]))
      sum = sum.to(unit->getElementType()) * *unit;
    Index channel = panel.firstChannel + at[1];
    if (rounding)
      return emitter.store(rounding->emit(evaluator, sum, locate(at), channel),
                           destination, locate(at));
    storeSum(evaluator, op, plan.weights ? plan.weights->scale : Value(), sum,
             firstPosition + at[0], channel, stored, destination);
  };
  const Domain extents = {count, panel.columns};
  // Where a vector is short, a loop over the few of a row would cost much.
  const VectorIsa &isa = emitter.getIsa();
  const int64_t lanes = isa.getFloatLanes();
  if (rounding && isa.hasFewRegisters && panel.columns.isConstant() &&
      panel.width % lanes == 0 && panel.width <= maxUnrolledVectors * lanes)
    emitter.loop(count, [&](const Index &row) {
      for (int64_t column = 0; column < panel.width; column += lanes)
        emitElement({row, emitter.getLaneNumber(lanes) + column});
    });
  else
    forEachVector(emitter, extents,
                  rounding && !isa.hasFewRegisters ? isa.getByteLanes()
                                                   : evaluator.getLoopLanes(),
                  emitElement);
  // Integers cannot pass a NaR on.
  if (rounding && !sums.elementType.isF32() && !plan.roundsInput)
    emitter.ifElse(band.sawNaR(), [&] {
      emitter.loops(extents, [&](At at) {
        emitter.store(
            emitter.constant(destination.elementType, rounding->getNaR()),
            destination, locate(at));
      });
    });
}

std::unique_ptr<ContractionEpilogue>
codegen::createFloatEpilogue(const TiledLayer &layer) {
  const ContractionPlan &plan = layer.plan;
  Emitter &emitter = layer.evaluator.getEmitter();
  const bool isOneInteger =
      plan.dot->sumsCounts() && plan.hasAtMostSums(1) && !plan.getGroupScales();
  std::optional<FloatRounding> rounding;
  if (std::optional<ScaledSum> sum = describeSum(
          plan, layer.op, isOneInteger ? plan.segments.front().unit : 1))
    rounding = FloatRounding::of(layer.stored, *sum);
  // Scalar sums are better converted later, a vector at a time.
  const bool areScalars = plan.dot->form == DotProduct::Form::Reduction;
  Type sumType = (rounding || areScalars) && isOneInteger
                     ? Type(emitter.getI32Type())
                     : emitter.getF32Type();
  return std::make_unique<FloatEpilogue>(layer, sumType, std::move(rounding));
}
