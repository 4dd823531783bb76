//===- ContractionEpilogue.cpp - From a tile's sums to stored values ------===//

#include "codegen/Contraction/ContractionEpilogue.h"
#include "codegen/Loops/VectorLoops.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

ContractionEpilogue::ContractionEpilogue(const TiledLayer &layer, Type sumType)
    : TiledLayer(layer), shape(plan.shape), emitter(evaluator.getEmitter()),
      memory(evaluator.getMemory()),
      sums(memory.allocateScratch(sumType,
                                  plan.getBandPositions() * plan.panelWidth)) {}

/// Where each register of a tile lies among the sums.
Indices ContractionEpilogue::locateTile(const Panel &panel,
                                        const Index &firstPosition) {
  Indices offsets;
  for (int64_t row = 0; row < plan.tileRows; ++row)
    for (int64_t column = 0; column < panel.width; column += plan.tileLanes)
      offsets.push_back((firstPosition + row) * plan.panelWidth + column +
                        emitter.getLaneNumber(plan.tileLanes));
  return offsets;
}

/// The first pass of a loop cannot store where the others add.
bool ContractionEpilogue::startsFromZero() const {
  return plan.segments.front().repeats > 1;
}

void ContractionEpilogue::startTile(const Panel &panel,
                                    const Index &firstPosition) {
  if (startsFromZero())
    for (const Index &offset : locateTile(panel, firstPosition))
      emitter.store(emitter.constant(sums.elementType, 0), sums, offset);
}

void codegen::storeSum(Evaluator &evaluator, Operation *contraction,
                       Value scale, Lanes sum, const Index &position,
                       const Index &channel, Value stored, Buffer destination) {
  Value result = contraction->getResult(0);
  Value bias =
      contraction->getNumOperands() > 2 ? contraction->getOperand(2) : Value();
  if (scale) {
    bool isShared = nn::getTensorType(scale).getNumElements() == 1;
    Lanes factor = evaluator.evaluateFlat(scale, isShared ? Index() : channel);
    sum = bias ? sum.fma(factor, evaluator.evaluate(bias, channel))
               : sum * factor;
  } else if (bias) {
    sum = sum + evaluator.evaluate(bias, channel);
  }
  Index offset = position * nn::getShape(result).back() + channel;
  evaluator.getEmitter().store(
      evaluator.evaluateGiven(stored, offset, result, sum), destination,
      offset);
}

Index ContractionEpilogue::getFirstPosition(const Panel &panel) const {
  return (linearize(panel.batch, shape.batch) * shape.axes.front().output +
          panel.firstRow) *
         (plan.getBandPositions() / plan.bandRows);
}

namespace {
class FloatEpilogue : public ContractionEpilogue {
public:
  using ContractionEpilogue::ContractionEpilogue;

  void addSegment(const Panel &panel, const Index &firstPosition,
                  size_t segment, const Index &repeat,
                  ArrayRef<Lanes> tile) override;
  void finishPanel(const Panel &panel) override;

private:
  Lanes loadUnit(size_t segment);
  Lanes loadGroupScales(const Panel &panel, const GroupScales &scales,
                        const Index &channel);
  std::optional<Lanes> loadFactors(const Panel &panel, size_t segment,
                                   const Index &repeat);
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
  const GroupScales *scales = plan.getGroupScales();
  if (!scales)
    return plan.dot->sumsCounts() ? std::optional(loadUnit(segment))
                                  : std::nullopt;
  const Segment &summed = plan.segments[segment];
  Lanes factors = loadGroupScales(
      panel, *scales, repeat * summed.channels + summed.firstChannel);
  return plan.dot->sumsCounts() ? factors * loadUnit(segment) : factors;
}

void FloatEpilogue::addSegment(const Panel &panel, const Index &firstPosition,
                               size_t segment, const Index &repeat,
                               ArrayRef<Lanes> tile) {
  int64_t lanes = plan.tileLanes;
  int64_t registers = std::ssize(tile) / plan.tileRows;
  Indices offsets = locateTile(panel, firstPosition);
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

void FloatEpilogue::finishPanel(const Panel &panel) {
  Index firstPosition = getFirstPosition(panel);
  auto emitElement = [&](At at) {
    Lanes sum = emitter.load(sums, at[0] * plan.panelWidth + at[1]);
    if (std::optional<Lanes> unit = band.loadUnit(at[0]))
      sum = sum * *unit;
    storeSum(evaluator, op, plan.weights ? plan.weights->scale : Value(), sum,
             firstPosition + at[0], panel.firstChannel + at[1], stored,
             destination);
  };
  forEachVector(emitter, {plan.getBandPositions(), panel.width},
                evaluator.getLoopLanes(), emitElement);
}

std::unique_ptr<ContractionEpilogue>
codegen::createFloatEpilogue(const TiledLayer &layer) {
  return std::make_unique<FloatEpilogue>(
      layer, layer.evaluator.getEmitter().getF32Type());
}
