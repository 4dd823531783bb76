//===- VerifyNoIeee.cpp - Proves that the IR has no float in it -----------===//

#include "codegen/Passes.h"
#include "dialect/NN/IR/Origin.h"

namespace pq::codegen {
#define GEN_PASS_DEF_VERIFYNOIEEE
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

std::string codegen::describeOrigin(Location location) {
  nn::Origin origin = nn::Origin::of(location);
  if (origin.opType.empty())
    return "code of no ONNX node";
  return ("node '" + origin.node + "' (" + origin.opType + ")").str();
}

static bool holdsFloat(Type type) {
  return type.walk([](FloatType) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

static bool touchesFloat(Operation *op) {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (llvm::any_of(block.getArgumentTypes(), holdsFloat))
        return true;
  return llvm::any_of(op->getOperandTypes(), holdsFloat) ||
         llvm::any_of(op->getResultTypes(), holdsFloat);
}

namespace {
struct VerifyNoIeeePass : codegen::impl::VerifyNoIeeeBase<VerifyNoIeeePass> {
  void runOnOperation() override {
    // What takes floats says more than the loads and constants that feed it.
    Operation *culprit = nullptr;
    getOperation().walk([&](Operation *op) {
      if (!touchesFloat(op))
        return WalkResult::advance();
      bool takesFloat = llvm::any_of(op->getOperandTypes(), holdsFloat);
      if (!culprit || takesFloat)
        culprit = op;
      return takesFloat ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (!culprit)
      return markAllAnalysesPreserved();
    emitError(culprit->getLoc())
        << describeOrigin(culprit->getLoc()) << " needs the IEEE operation '"
        << culprit->getName() << "', which posit arithmetic rules out";
    signalPassFailure();
  }
};
} // namespace
