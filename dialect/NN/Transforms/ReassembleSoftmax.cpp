//===- ReassembleSoftmax.cpp - Finds a softmax that was spelled out -------===//

#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/NNOps.h"
#include "dialect/NN/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace pq::nn {
#define GEN_PASS_DEF_REASSEMBLESOFTMAX
#include "dialect/NN/Transforms/Passes.h.inc"
} // namespace pq::nn

using namespace mlir;
using namespace pq::nn;

/// An input of the map that gives `tensor`, if that map is just a `ScalarOp`.
template <typename ScalarOp>
static Value getOperandOf(Value tensor, unsigned index = 0) {
  auto map = tensor ? tensor.getDefiningOp<MapOp>() : MapOp();
  return map && isa_and_present<ScalarOp>(map.getOnlyScalarOp())
             ? map.getInputs()[index]
             : Value();
}

static ReduceOp getRowReduction(Value tensor, Combiner combiner) {
  auto reduce = tensor ? tensor.getDefiningOp<ReduceOp>() : ReduceOp();
  return reduce && reduce.getCombiner() == combiner &&
                 reduce.getAxes().size() == 1
             ? reduce
             : ReduceOp();
}

/// Matches `e / sum(e)` and `x - log(sum(e))`, where `e` is `exp(x)`.
static void reassemble(MapOp map) {
  Value weights = getOperandOf<arith::DivFOp>(map, 0);
  Value total = getOperandOf<arith::DivFOp>(map, 1);
  bool isLog = !weights;
  if (isLog)
    total = getOperandOf<math::LogOp>(getOperandOf<arith::SubFOp>(map, 1));
  ReduceOp sum = getRowReduction(total, Combiner::Sum);
  Value logits = sum ? getOperandOf<math::ExpOp>(sum.getInput()) : Value();
  if (!logits || !getTensorType(logits).getElementType().isF32() ||
      map.getInputs()[0] != (isLog ? logits : sum.getInput()))
    return;

  ReduceOp maximum =
      getRowReduction(getOperandOf<arith::SubFOp>(logits, 1), Combiner::Max);
  if (maximum && maximum.getAxes() == sum.getAxes() &&
      maximum.getInput() == getOperandOf<arith::SubFOp>(logits, 0))
    logits = maximum.getInput();
  OpBuilder b(map);
  map.replaceAllUsesWith(SoftmaxOp::create(b, map.getLoc(), map.getType(),
                                           logits, sum.getAxes().front(), isLog)
                             .getResult());
}

namespace {
struct ReassembleSoftmaxPass
    : pq::nn::impl::ReassembleSoftmaxBase<ReassembleSoftmaxPass> {
  void runOnOperation() override {
    for (Block &block : getOperation()) {
      llvm::for_each(block.getOps<MapOp>(), reassemble);
      eraseDeadOps(block);
    }
  }
};
} // namespace
