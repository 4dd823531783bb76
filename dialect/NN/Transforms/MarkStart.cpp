//===- MarkStart.cpp - What a decoder computes just once ------------------===//

#include "dialect/NN/IR/NNOps.h"
#include "dialect/NN/IR/Signature.h"
#include "dialect/NN/Transforms/Passes.h"

namespace pq::nn {
#define GEN_PASS_DEF_MARKSTART
#include "dialect/NN/Transforms/Passes.h.inc"
} // namespace pq::nn

using namespace mlir;
using namespace pq::nn;

static bool dependsOnSizes(KernelOp kernel) {
  return llvm::any_of(kernel.getBody()->without_terminator(),
                      [](Operation &op) {
                        return isa<SizesOp, MovingSliceOp>(op) ||
                               !hasFixedShape(op.getResult(0));
                      });
}

static Value copyAtStart(BlockArgument input, StringRef name) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(input.getLoc(), input.getOwner());
  auto kernel = KernelOp::create(b, input.getType(), input,
                                 (name + ".kept").str(), b.getArrayAttr({}));
  kernel->setAttr(KernelOp::onceAttrName, b.getUnitAttr());
  Block *body =
      b.createBlock(&kernel.getRegion(), {}, input.getType(), b.getLoc());
  YieldOp::create(b, body->getArgument(0));
  return kernel;
}

namespace {
struct MarkStartPass : pq::nn::impl::MarkStartBase<MarkStartPass> {
  void runOnOperation() override {
    func::FuncOp network = getOperation();
    if (!network->hasAttr(decoderAttrName))
      return markAllAnalysesPreserved();
    auto inputs = network.getArguments().drop_back();
    DenseSet<Value> early(llvm::from_range, inputs);
    for (auto kernel : network.getOps<KernelOp>()) {
      auto sources =
          llvm::make_filter_range(kernel.getInputs(), [](Value input) {
            return !input.getDefiningOp<ConstantOp>();
          });
      if (sources.empty() || dependsOnSizes(kernel) ||
          !llvm::all_of(sources,
                        [&](Value input) { return early.contains(input); }))
        continue;
      kernel->setAttr(KernelOp::onceAttrName, UnitAttr::get(&getContext()));
      early.insert(kernel);
    }

    auto isInStep = [](OpOperand &use) {
      return !use.getOwner()->hasAttr(KernelOp::onceAttrName);
    };
    for (auto [input, spec] : llvm::zip(inputs, getSignature(network).inputs))
      if (llvm::any_of(input.getUses(), isInStep))
        input.replaceUsesWithIf(copyAtStart(input, spec.name), isInStep);
  }
};
} // namespace
