//===- MergeKernels.cpp - Keeps one function of each body -----------------===//

#include "codegen/Passes.h"

namespace pq::codegen {
#define GEN_PASS_DEF_MERGEKERNELS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static bool areEquivalent(func::FuncOp left, func::FuncOp right) {
  return left.getAllArgAttrs() == right.getAllArgAttrs() &&
         OperationEquivalence::isRegionEquivalentTo(
             &left.getBody(), &right.getBody(),
             OperationEquivalence::IgnoreLocations);
}

namespace {
struct MergeKernelsPass : codegen::impl::MergeKernelsBase<MergeKernelsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    // A name gives the op, the shape and the format, and then a number.
    llvm::StringMap<SmallVector<func::FuncOp>> namesakes;
    DenseMap<StringAttr, StringAttr> renamed;
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      if (function.isPublic())
        continue;
      StringAttr name = function.getNameAttr();
      StringRef stem = name.strref().rsplit('.').first;
      SmallVector<func::FuncOp> &kept = namesakes[stem];
      auto *known = llvm::find_if(kept, [&](func::FuncOp other) {
        return areEquivalent(other, function);
      });
      if (known != kept.end()) {
        renamed[name] = known->getNameAttr();
        function.erase();
        continue;
      }
      function.setName((stem + "." + Twine(kept.size())).str());
      renamed[name] = function.getNameAttr();
      kept.push_back(function);
    }
    for (func::FuncOp entry : program::getEntries(module))
      for (auto dispatch : entry.getOps<program::DispatchOp>())
        if (StringAttr name =
                renamed.lookup(dispatch.getCalleeAttr().getAttr()))
          dispatch.setCallee(name);
  }
};
} // namespace
