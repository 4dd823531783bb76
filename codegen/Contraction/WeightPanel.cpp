//===- WeightPanel.cpp - A panel of a contraction's weights ---------------===//

#include "codegen/Contraction/WeightPanel.h"
#include "codegen/Contraction/RegisterTile.h"
#include "codegen/Loops/VectorLoops.h"
#include "dialect/Posit/Codecs/WindowCodec.h"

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
  if (plan.zeroPoint != 0)
    initialSums = findInitialSums(plan);
}

std::optional<Lanes> WeightPanel::loadInitialSums(const Panel &panel,
                                                  size_t segment,
                                                  const Index &repeat,
                                                  const Index &column) {
  if (initialSums.empty())
    return std::nullopt;
  Index number = repeat;
  for (const Segment &earlier : ArrayRef(plan.segments).take_front(segment))
    number = number + earlier.repeats;
  return evaluator.getMemory().loadIntegers(
      &initialSums,
      number * (plan.shape.groups * plan.shape.outputChannels) +
          panel.firstChannel + column,
      initialSums);
}

/// The hardware's own prefetcher stops at the end of each page.
bool WeightPanel::isWorthPrefetching() const {
  const int64_t distance = emitter.getIsa().prefetchBytes;
  constexpr int64_t leastDistances = 32;
  return distance != 0 && plan.weights && plan.weights->posit &&
         plan.countPackedWeights() >= leastDistances * distance;
}

void WeightPanel::prefetchNextPanel(const Panel &panel,
                                    const Progress &progress) {
  if (!isWorthPrefetching() || plan.getBandPositions() == plan.tileRows)
    return;
  const int64_t columnBits = plan.steps * plan.getDepth() * packed.width;
  Buffer next = emitter.advance(
      {packed.storage.pointer, emitter.getI8Type()},
      emitter.floorDiv((panel.firstChannel + panel.width) * columnBits,
                       CHAR_BIT));
  prefetchShare(emitter, next.pointer, plan.panelWidth * columnBits / CHAR_BIT,
                progress);
}

Lanes WeightPanel::loadConstants(const Panel &panel, const Index &offset) {
  Index element = panel.firstChannel * (plan.steps * plan.getDepth()) + offset;
  // A lone tile leaves no time to fetch a whole panel ahead.
  if (element.getLaneStride() == 1 && isWorthPrefetching() &&
      plan.getBandPositions() == plan.tileRows) {
    Index first = element - emitter.getLaneNumber(element.getLanes());
    prefetch(emitter, packed.storage.pointer,
             emitter.floorDiv(first * packed.width, CHAR_BIT) +
                 emitter.getIsa().prefetchBytes,
             CacheLevel::First);
  }
  if (plan.dot->sumsCounts() && plan.dot->weight.bits > CHAR_BIT)
    if (std::optional<Lanes> counts = lookUpPacked(
            emitter, packed, element, plan.weights->tabulateCounts()))
      return *counts;
  Lanes codes = loadPacked(emitter, packed, element);
  posit::PositType posit = plan.weights ? plan.weights->posit : nullptr;
  if (plan.packsCounts())
    return codes;
  // A table of a few entries is quicker than following the lines.
  constexpr unsigned mostTabulatedBits = 5;
  if (plan.dot->weight.bits == CHAR_BIT && posit.getWidth() > mostTabulatedBits)
    return posit::countInWindow(
        codes, posit.getFormat(),
        posit::Window::ofSpan(posit.getFormat(), posit::byteSpan), 0);
  if (plan.dot->weight.isUnsigned)
    return countCodes(emitter, codes, posit, emitter.getI16Type()) + INT16_MIN;
  if (plan.dot->sumsCounts())
    return countCodes(emitter, codes, posit, emitter.getI16Type())
        .to(emitter.toType(plan.dot->weight));
  return posit ? decodeCodes(emitter, codes, posit) : codes;
}

void WeightPanel::prepare(const Panel &panel) {
  if (plan.readsWeightsInPlace())
    return;
  // Stale bytes in the unused lanes would often be subnormal, and so slow.
  if (plan.dot->weight.isFloat && panel.width % plan.tileLanes != 0)
    fill(emitter, decoded, plan.steps * panel.width,
         plan.tileLanes - (panel.width % plan.tileLanes), plan.tileLanes);
  if (plan.weights) {
    forEachVector(emitter, plan.steps * panel.width * plan.getDepth(),
                  plan.dot->sumsCounts() ? emitter.getIsa().getCountLanes(
                                               plan.dot->weight.getBytes())
                                         : evaluator.getLoopLanes(),
                  [&](ArrayRef<Index> at) {
                    emitter.store(loadConstants(panel, at[0]), decoded, at[0]);
                  });
    return;
  }
  const ContractionShape &shape = plan.shape;
  nn::Shape extents = {shape.getTaps(), shape.getSummedChannels(), panel.width};
  Domain live = extents;
  live.back() = panel.columns;
  if (!shape.isDepthwise)
    live[1] = emitter.getLength(shape.getInputChannels());
  if (!panel.columns.isConstant())
    emitter.ifWithin(panel.columns, panel.width, [&] {
      fill(emitter, decoded, 0, live[1] * panel.width, plan.tileLanes);
    });
  forEachVector(emitter, live, evaluator.getLoopLanes(),
                [&](ArrayRef<Index> at) {
                  Index source = shape.locateWeight(
                      panel.batch, panel.firstChannel + at[2], at[1], at[0]);
                  emitter.store(evaluator.evaluateFlat(operand, source),
                                decoded, linearize(at, extents));
                });
}

SmallVector<Lanes> codegen::loadColumns(Emitter &emitter,
                                        const ContractionPlan &plan,
                                        Buffer panel, const Index &step,
                                        int64_t width) {
  const int64_t size = plan.tileLanes * plan.getDepth();
  SmallVector<Lanes> columns;
  for (int64_t number : llvm::seq(plan.countRegisters(width)))
    columns.push_back(
        loadOperand(emitter, *plan.dot, panel,
                    step * (width * plan.getDepth()) + (number * size), size));
  return columns;
}

SmallVector<Lanes> WeightPanel::loadColumns(const Panel &panel,
                                            const Index &step) {
  if (!plan.readsWeightsInPlace())
    return codegen::loadColumns(emitter, plan, decoded, step, panel.width);
  if (plan.dot->takesWords())
    return codegen::loadColumns(
        emitter, plan,
        emitter.advance(packed.storage,
                        panel.firstChannel * (plan.steps * plan.getDepth())),
        step, panel.width);
  int64_t size = plan.tileLanes * plan.getDepth();
  int64_t total = plan.countRegisters(panel.width) * size;
  Index row = step * (panel.width * plan.getDepth());
  SmallVector<Lanes> columns;
  // Decoding is cheapest for a whole register of codes at once.
  int64_t chunk = plan.tileLanes == 1
                      ? size
                      : std::max(size, emitter.getIsa().hasFewRegisters
                                           ? 1
                                           : emitter.getIsa().getByteLanes());
  for (int64_t first = 0; first < total; first += chunk) {
    int64_t count = std::min(chunk, total - first);
    Lanes weights =
        loadConstants(panel, row + first + emitter.getLaneNumber(count));
    for (int64_t lane = 0; lane < count; lane += size)
      columns.push_back(weights.slice(lane, size));
  }
  return columns;
}
