//===- Passes.cpp - The quantizer's passes --------------------------------===//

#include "quantizer/Passes.h"

#include "dialect/Posit/IR/PositDialect.h"
#include "quantizer/Apply/Quantizer.h"

namespace pq::quantizer {

#define GEN_PASS_DEF_APPLYPLAN
#define GEN_PASS_DEF_VERIFYBOUNDARIES
#include "quantizer/Passes.h.inc"

namespace {

struct ApplyPlanPass : impl::ApplyPlanBase<ApplyPlanPass> {
  using Base::Base;

  void runOnOperation() override {
    if (llvm::Error error = apply()) {
      // An error on the op itself would print the whole module.
      mlir::emitError(getOperation().getLoc(), toString(std::move(error)));
      signalPassFailure();
    }
  }

  llvm::Error apply() {
    if (planPath.empty())
      return llvm::createStringError("expected the option plan=FILE");
    llvm::Expected<Plan> plan =
        readPlan(planPath, [&](const llvm::Twine &message) {
          mlir::emitWarning(getOperation().getLoc(), message);
        });
    return plan ? applyPlan(getOperation(), *plan) : plan.takeError();
  }
};

struct VerifyBoundariesPass : impl::VerifyBoundariesBase<VerifyBoundariesPass> {
  void runOnOperation() override {
    if (failed(verifyBoundaries(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace pq::quantizer
