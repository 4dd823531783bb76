//===- PackWeights.cpp - Lays weights out as tiles read them --------------===//

#include "codegen/Contraction/RecordedPlan.h"
#include "codegen/Elements/KernelMemory.h"
#include "codegen/Passes.h"

namespace pq::codegen {
#define GEN_PASS_DEF_PACKWEIGHTS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// Layers that would lay the same weights out alike share them.
static FlatSymbolRefAttr pack(const ContractionPlan &plan,
                              ConstantPool &constants) {
  const ContractionShape &shape = plan.shape;
  const int64_t width = getPackedWidth(plan.weights->tensor);
  std::vector<int64_t> layout = {width,
                                 shape.groups,
                                 shape.outputChannels,
                                 shape.weightInputStride,
                                 shape.weightOutputStride,
                                 plan.panelWidth,
                                 plan.getDepth(),
                                 plan.packsCounts()};
  for (const Segment &segment : plan.segments)
    llvm::append_values(layout, segment.channels, segment.repeats,
                        segment.tapsPerRun);
  return constants.addPacked(
      {plan.weights->data.getAddress(0), std::move(layout)},
      llvm::divideCeilSigned(plan.countPackedWeights() * width, CHAR_BIT),
      [&](MutableArrayRef<char> out) { packWeights(plan, width, out); });
}

namespace {
struct PackWeightsPass
    : TargetPass<codegen::impl::PackWeightsBase<PackWeightsPass>> {
  using TargetPass::TargetPass;

  LogicalResult run(ModuleOp module, const Target &target) override {
    ConstantPool constants(module, target);
    for (func::FuncOp entry : program::getEntries(module)) {
      if (failed(checkPlans(entry, target, /*arePacked=*/false)))
        return failure();
      for (Operation *op : findContractions(entry, target))
        if (ContractionPlan plan = getPlan(op, target); plan.packsWeights())
          op->setAttr(program::packedAttrName, pack(plan, constants));
    }
    return success();
  }
};
} // namespace
