//===- PlanContractions.cpp - Chooses the instruction and the tile --------===//

#include "codegen/Contraction/RecordedPlan.h"
#include "codegen/Passes.h"
#include "codegen/Program/CheckKernels.h"

namespace pq::codegen {
#define GEN_PASS_DEF_PLANCONTRACTIONS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static int64_t getScratchLimit(Operation *contraction) {
  auto limit =
      contraction->getParentOfType<nn::KernelOp>()->getAttrOfType<IntegerAttr>(
          program::scratchLimitAttrName);
  return limit ? limit.getInt() : INT64_MAX;
}

namespace {
struct PlanContractionsPass
    : TargetPass<codegen::impl::PlanContractionsBase<PlanContractionsPass>> {
  using TargetPass::TargetPass;

  LogicalResult run(ModuleOp module, const Target &target) override {
    for (func::FuncOp entry : program::getEntries(module)) {
      if (failed(checkKernels(entry, target)))
        return failure();
      for (Operation *op : findContractions(entry, target))
        if (!op->hasAttr(program::planAttrName))
          recordPlan(op,
                     ContractionPlan::choose(op, target, getScratchLimit(op)));
    }
    return success();
  }
};
} // namespace
