//===- ContractionEpilogue.cpp - From a tile's sums to stored values ------===//

#include "codegen/Contraction/ContractionEpilogue.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

ContractionEpilogue::ContractionEpilogue(const TiledLayer &layer, Type sumType)
    : TiledLayer(layer), shape(plan.shape), emitter(evaluator.getEmitter()),
      memory(evaluator.getMemory()),
      sums(memory.allocateScratch(sumType,
                                  plan.getBandPositions() * blockWidth)) {}

Indices ContractionEpilogue::locateTile(const Panel &panel,
                                        const Index &firstPosition) {
  Indices offsets;
  for (int64_t row = 0; row < plan.tileRows; ++row)
    for (int64_t column = 0; column < panel.width; column += plan.tileLanes)
      offsets.push_back((firstPosition + row) * blockWidth + panel.firstSum +
                        column + emitter.getLaneNumber(plan.tileLanes));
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

Index ContractionEpilogue::getFirstRow() const {
  if (!shape.isPatched())
    return 0;
  return memory.getPatch()->firstRow *
         (shape.patchOutputs / memory.getPatch()->rows);
}

std::optional<ScaledSum> codegen::describeSum(const ContractionPlan &plan,
                                              Operation *contraction,
                                              double unit) {
  int64_t channels = plan.shape.groups * plan.shape.outputChannels;
  std::optional<PerChannel> biases =
      contraction->getNumOperands() > 2
          ? readPerChannel(contraction->getOperand(2), channels)
          : PerChannel(channels, 0);
  if (!biases)
    return std::nullopt;
  PerChannel units(channels, unit);
  if (plan.weights && plan.weights->scale) {
    std::optional<nn::ConstantData> scales =
        nn::ConstantData::of(plan.weights->scale);
    if (!scales)
      return std::nullopt;
    for (int64_t channel : llvm::seq(channels))
      units[channel] *= scales->get<float>(scales->size() == 1 ? 0 : channel);
  }
  return ScaledSum{contraction->getResult(0), units, *biases};
}
