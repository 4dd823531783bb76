//===- RecordedPlan.cpp - A contraction's plan in the IR ------------------===//

#include "codegen/Contraction/RecordedPlan.h"
#include "codegen/Contraction/Winograd.h"
#include "codegen/IR/ProgramOps.h"
#include "codegen/Target/Target.h"
#include "dialect/NN/IR/Attention.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using program::TilesAttr;

SmallVector<Operation *> codegen::findContractions(func::FuncOp entry,
                                                   const Target &target) {
  SmallVector<Operation *> found;
  if (!getCoreFormat(target))
    entry.walk([&](Operation *op) {
      if (std::optional<nn::Attention> attention = nn::Attention::endingIn(op))
        llvm::erase(found, attention->scores);
      else if (nn::isContraction(op) &&
               nn::countElements(op->getResult(0)) != 0)
        found.push_back(op);
    });
  return found;
}

void codegen::recordPlan(Operation *contraction, const ContractionPlan &plan) {
  Builder b(contraction->getContext());
  SmallVector<program::SegmentAttr> segments;
  for (const Segment &segment : plan.segments)
    segments.push_back(b.getAttr<program::SegmentAttr>(
        segment.channels, segment.repeats, b.getF32FloatAttr(segment.unit)));
  contraction->setAttr(program::planAttrName,
                       b.getAttr<TilesAttr>(plan.dot->name, plan.tileRows,
                                            plan.panelWidth, plan.bandRows,
                                            plan.roundsInput, plan.inputBits,
                                            plan.zeroPoint, plan.winograd,
                                            plan.parts, segments));
}

static bool canRunWinograd(const ContractionPlan &plan) {
  return plan.dot->suitsWinograd &&
         Winograd{plan.winograd}.admits(plan.shape) &&
         plan.bandRows >= plan.winograd &&
         llvm::all_of(plan.segments, [&](const Segment &segment) {
           return segment.repeats == 1 &&
                  segment.channels % (plan.parts * plan.getDepth()) == 0;
         });
}

/// Nothing if `tiles` cannot serve the contraction on this machine.
static std::optional<ContractionPlan>
readPlan(Operation *contraction, TilesAttr tiles, const VectorIsa &isa) {
  ContractionPlan plan = ContractionPlan::describe(contraction);
  plan.dot = isa.findDotProduct(tiles.getDot());
  if (!plan.dot ||
      (plan.dot->sumsCounts() && !(plan.weights && plan.weights->posit)))
    return std::nullopt;
  std::optional<TileLimits> limits =
      plan.shape.isDepthwise ? plan.dot->depthwiseTile : plan.dot->denseTile;
  plan.roundsInput = tiles.getRoundsInput();
  plan.inputBits = tiles.getInputBits();
  plan.zeroPoint = tiles.getZeroPoint();
  plan.winograd = tiles.getWinograd();
  plan.parts = tiles.getParts();
  plan.panelWidth = tiles.getColumns();
  plan.bandRows = tiles.getBandRows();
  plan.tileRows = tiles.getRows();
  int64_t channels = 0;
  for (program::SegmentAttr segment : tiles.getSegments()) {
    plan.segments.push_back({channels, segment.getChannels(),
                             segment.getUnit().getValue().convertToFloat(),
                             segment.getRepeats()});
    channels += segment.getChannels() * segment.getRepeats();
  }
  if (!limits || plan.panelWidth % limits->lanes != 0 ||
      plan.bandRows > plan.shape.patchOutputs ||
      plan.tileRows >
          (plan.dot->weight.isUnsigned ? 1 : plan.countTiledRows()) ||
      (plan.winograd != 0 && !canRunWinograd(plan)) ||
      channels != plan.shape.getSummedChannels())
    return std::nullopt;
  plan.tileLanes = limits->lanes;
  plan.layOutSteps();
  return plan;
}

ContractionPlan codegen::getPlan(Operation *contraction, const Target &target) {
  auto tiles = contraction->getAttrOfType<TilesAttr>(program::planAttrName);
  return tiles ? *readPlan(contraction, tiles, *target.isa)
               : ContractionPlan::choose(contraction, target);
}

LogicalResult codegen::checkPlans(func::FuncOp entry, const Target &target,
                                  bool arePacked) {
  for (Operation *op : findContractions(entry, target)) {
    auto tiles = op->getAttrOfType<TilesAttr>(program::planAttrName);
    if (!tiles)
      return op->emitOpError(
          "has no plan; run --posit-plan-contractions first");
    std::optional<ContractionPlan> plan = readPlan(op, tiles, *target.isa);
    if (!plan)
      return op->emitOpError("has a plan that does not fit it on ")
             << target.name;
    if (arePacked && plan->packsWeights() &&
        !op->hasAttr(program::packedAttrName))
      return op->emitOpError("is not packed; run --posit-pack-weights first");
  }
  return success();
}
