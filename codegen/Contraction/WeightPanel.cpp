//===- WeightPanel.cpp - A panel of a contraction's weights ---------------===//

#include "codegen/Contraction/WeightPanel.h"
#include "codegen/Contraction/RegisterTile.h"
#include "codegen/Loops/VectorLoops.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

WeightPanel::WeightPanel(const ContractionPlan &plan, Operation *contraction,
                         Evaluator &evaluator)
    : plan(plan), operand(contraction->getOperand(1)), evaluator(evaluator),
      emitter(evaluator.getEmitter()) {
  if (plan.weights)
    packed = evaluator.getMemory().getWeights(
        plan.weights->tensor,
        contraction->getAttrOfType<FlatSymbolRefAttr>(program::packedAttrName));
  if (!plan.readsWeightsInPlace())
    decoded = evaluator.getMemory().allocateScratch(
        emitter.toType(plan.dot->weight),
        plan.steps * plan.panelWidth * plan.getDepth());
}

/// The hardware's own prefetcher stops at the end of each page.
void WeightPanel::prefetch(const Index &element) {
  int64_t distance = emitter.getIsa().prefetchBytes;
  constexpr int64_t leastDistances = 32;
  if (distance == 0 || !plan.weights->posit ||
      plan.countPackedWeights() < leastDistances * distance)
    return;
  Index byte = emitter.floorDiv(element * packed.width, CHAR_BIT) + distance;
  constexpr int read = 0;
  constexpr int everyLevel = 3;
  constexpr int data = 1;
  LLVM::Prefetch::create(
      emitter,
      emitter.advance({packed.storage.pointer, emitter.getI8Type()}, byte)
          .pointer,
      read, everyLevel, data);
}

Lanes WeightPanel::loadConstants(const Panel &panel, const Index &offset) {
  Index element = panel.firstChannel * (plan.steps * plan.getDepth()) + offset;
  if (element.getLaneStride() == 1)
    prefetch(element - emitter.getLaneNumber(element.getLanes()));
  Lanes codes = loadPacked(emitter, packed, element);
  posit::PositType posit = plan.weights ? plan.weights->posit : nullptr;
  if (plan.dot->sumsCounts())
    return countCodes(emitter, codes, posit, emitter.toType(plan.dot->weight));
  return posit ? decodeCodes(emitter, codes, posit) : codes;
}

void WeightPanel::prepare(const Panel &panel) {
  if (plan.readsWeightsInPlace())
    return;
  if (plan.weights) {
    forEachVector(emitter, plan.steps * panel.width * plan.getDepth(),
                  plan.dot->sumsCounts() ? emitter.getIsa().getByteLanes()
                                         : evaluator.getLoopLanes(),
                  [&](ArrayRef<Index> at) {
                    emitter.store(loadConstants(panel, at[0]), decoded, at[0]);
                  });
    return;
  }
  const ContractionShape &shape = plan.shape;
  nn::Shape extents = {shape.getTaps(), shape.getSummedChannels(), panel.width};
  forEachVector(emitter, extents, evaluator.getLoopLanes(),
                [&](ArrayRef<Index> at) {
                  Index source = shape.locateWeight(
                      panel.batch, panel.firstChannel + at[2], at[1], at[0]);
                  emitter.store(evaluator.evaluateFlat(operand, source),
                                decoded, linearize(at, extents));
                });
}

SmallVector<Lanes> WeightPanel::loadColumns(const Panel &panel,
                                            const Index &step) {
  int64_t size = plan.tileLanes * plan.getDepth();
  int64_t total = plan.countRegisters(panel.width) * size;
  Index row = step * (panel.width * plan.getDepth());
  SmallVector<Lanes> columns;
  if (!plan.readsWeightsInPlace()) {
    for (int64_t first = 0; first < total; first += size)
      columns.push_back(
          loadOperand(emitter, *plan.dot, decoded, row + first, size));
    return columns;
  }
  // Decoding is cheapest for a whole register of codes at once.
  int64_t chunk = plan.tileLanes == 1
                      ? size
                      : std::max(size, emitter.getIsa().getByteLanes());
  for (int64_t first = 0; first < total; first += chunk) {
    int64_t count = std::min(chunk, total - first);
    Lanes weights =
        loadConstants(panel, row + first + emitter.getLaneNumber(count));
    for (int64_t lane = 0; lane < count; lane += size)
      columns.push_back(weights.slice(lane, size));
  }
  return columns;
}
