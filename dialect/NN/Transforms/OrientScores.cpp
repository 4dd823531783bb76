//===- OrientScores.cpp - Computes attention's scores by rows -------------===//

#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::nn {
#define GEN_PASS_DEF_ORIENTSCORES
#include "dialect/NN/Transforms/Passes.h.inc"
} // namespace pq::nn

using namespace mlir;
using namespace pq::nn;

static Shape swapLastAxes(Value tensor) {
  Shape permutation =
      llvm::to_vector(llvm::seq(getTensorType(tensor).getRank()));
  std::swap(permutation.end()[-2], permutation.back());
  return permutation;
}

static bool leadsToSoftmaxOfRows(Operation *op) {
  do {
    if (!op->hasOneUse())
      return false;
    op = *op->user_begin();
  } while (isa<MapOp, ReshapeOp>(op));
  auto softmax = dyn_cast<SoftmaxOp>(op);
  return softmax && softmax.getAxis() + 1 == getShape(softmax).size();
}

static void orient(TransposeOp transpose) {
  auto product = transpose.getInput().getDefiningOp<MatMulOp>();
  if (!product || !product->hasOneUse() || product.getBias() ||
      product.getRhs().getDefiningOp<ConstantOp>() ||
      product.getLhs().getDefiningOp<ConstantOp>() ||
      getShape(product.getRhs()).size() != getShape(product).size() ||
      transpose.getPermutation() != ArrayRef(swapLastAxes(product)) ||
      !leadsToSoftmaxOfRows(transpose))
    return;
  ImplicitLocOpBuilder b(product.getLoc(), transpose);
  Value queries = product.getRhs();
  if (!product.getTransposed())
    queries = createTranspose(b, queries, swapLastAxes(queries));
  transpose.replaceAllUsesWith(MatMulOp::create(b, transpose.getType(), queries,
                                                product.getLhs(), Value(),
                                                /*transposed=*/true)
                                   .getResult());
}

namespace {
struct OrientScoresPass : pq::nn::impl::OrientScoresBase<OrientScoresPass> {
  void runOnOperation() override {
    for (Block &block : getOperation()) {
      llvm::for_each(block.getOps<TransposeOp>(), orient);
      eraseDeadOps(block);
    }
  }
};
} // namespace
