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
                                 plan.bandChannels,
                                 plan.packsCounts()};
  for (const Segment &segment : plan.segments)
    llvm::append_values(layout, segment.channels, segment.repeats,
                        segment.tapsPerRun);
  return constants.addPacked(
      {plan.weights->data.getAddress(0), std::move(layout)},
      llvm::divideCeilSigned(plan.countPackedWeights() * width, CHAR_BIT),
      [&](MutableArrayRef<char> out) { packWeights(plan, width, out); });
}

/// Lets a table's lookups read what a product of the same matrix has packed.
static void sharePanels(Operation *op, const ContractionPlan &plan,
                        FlatSymbolRefAttr packed) {
  auto product = dyn_cast<nn::MatMulOp>(op);
  auto matrix = dyn_cast<BlockArgument>(plan.weights->tensor);
  if (!product || !product.getTransposed() || !matrix ||
      nn::getShape(matrix).size() != 2 || plan.packsCounts() ||
      plan.steps * plan.getDepth() != plan.shape.inputChannels)
    return;
  Value constant =
      op->getParentOfType<nn::KernelOp>().getOperand(matrix.getArgNumber());
  if (!constant.hasOneUse())
    constant.getDefiningOp()->setAttr(
        program::panelsAttrName,
        program::PanelsAttr::get(op->getContext(), packed, plan.panelWidth,
                                 plan.getDepth()));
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
        if (ContractionPlan plan = getPlan(op, target); plan.packsWeights()) {
          const FlatSymbolRefAttr packed = pack(plan, constants);
          op->setAttr(program::packedAttrName, packed);
          sharePanels(op, plan, packed);
        }
    }
    return success();
  }
};
} // namespace
