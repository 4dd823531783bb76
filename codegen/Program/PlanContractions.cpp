//===- PlanContractions.cpp - Chooses the instruction and the tile --------===//

#include "codegen/Contraction/RecordedPlan.h"
#include "codegen/IR/ProgramOps.h"
#include "codegen/Passes.h"
#include "codegen/Program/CheckKernels.h"

namespace pq::codegen {
#define GEN_PASS_DEF_PLANCONTRACTIONS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

namespace {
struct PlanContractionsPass
    : codegen::impl::PlanContractionsBase<PlanContractionsPass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Target> target = lookupTarget(targetName, getOperation());
    if (!target)
      return signalPassFailure();
    for (func::FuncOp entry : program::getEntries(getOperation())) {
      if (failed(checkKernels(entry, *target)))
        return signalPassFailure();
      for (Operation *op : findContractions(entry, *target))
        if (!op->hasAttr(program::planAttrName))
          recordPlan(op, ContractionPlan::choose(op, *target));
    }
  }
};
} // namespace
