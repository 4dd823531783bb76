//===- SplitPools.cpp - Max-pools each part of a concatenation ------------===//

#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::nn {
#define GEN_PASS_DEF_SPLITPOOLS
#include "dialect/NN/Transforms/Passes.h.inc"
} // namespace pq::nn

using namespace mlir;
using namespace pq::nn;

static void splitPool(PoolOp pool) {
  auto concat = pool.getInput().getDefiningOp<ConcatOp>();
  pq::Extents shape(getExtents(pool));
  if (!concat || pool.getCombiner() != Combiner::Max ||
      concat.getAxis() + 1 != shape.size())
    return;

  ImplicitLocOpBuilder b(pool.getLoc(), pool);
  SmallVector<Value> parts;
  for (Value input : concat.getInputs()) {
    Operation *part = b.clone(*pool);
    part->setOperand(0, input);
    shape.back() = getExtents(input).back();
    part->getResult(0).setType(withExtents(pool, shape));
    parts.push_back(part->getResult(0));
  }
  pool.replaceAllUsesWith(createConcat(b, parts, std::ssize(shape) - 1));
}

namespace {
struct SplitPoolsPass : pq::nn::impl::SplitPoolsBase<SplitPoolsPass> {
  void runOnOperation() override {
    for (Block &block : getOperation()) {
      llvm::for_each(block.getOps<PoolOp>(), splitPool);
      eraseDeadOps(block);
    }
  }
};
} // namespace
