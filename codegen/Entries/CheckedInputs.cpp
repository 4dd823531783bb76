//===- CheckedInputs.cpp - Which inputs must be finite --------------------===//

#include "codegen/Entries/CheckedInputs.h"

#include "dialect/NN/IR/NNOps.h"
#include "dialect/NN/IR/Stepwise.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace pq;

static bool isPlainArithmetic(Operation &op) {
  return isa<posit::PositDialect>(op.getDialect()) ||
         isa<arith::ConstantOp, arith::AddFOp, arith::SubFOp, arith::MulFOp,
             arith::DivFOp, arith::NegFOp, arith::ExtFOp, arith::TruncFOp,
             math::AbsFOp, math::FmaOp, math::LogOp, math::SqrtOp, nn::YieldOp>(
             op);
}

static bool keepsNonFinite(Operation *op) {
  if (auto map = dyn_cast<nn::MapOp>(op))
    return llvm::all_of(*map.getBody(), isPlainArithmetic);
  if (auto reduce = dyn_cast<nn::ReduceOp>(op))
    return reduce.getCombiner() == nn::Combiner::Sum;
  if (auto pool = dyn_cast<nn::PoolOp>(op))
    return pool.getCombiner() == nn::Combiner::Sum;
  return nn::isView(op) || isPlainArithmetic(*op);
}

/// Follows values forward, into kernels and recurrences and out again.
static DenseSet<Value> findReach(ValueRange sources,
                                 function_ref<bool(Operation *)> passes) {
  SetVector<Value> reach(sources.begin(), sources.end());
  for (size_t next = 0; next < reach.size(); ++next) {
    for (OpOperand &use : Value(reach[next]).getUses()) {
      Operation *user = use.getOwner();
      if (isa<nn::KernelOp, nn::RecurOp>(user))
        reach.insert(user->getRegion(0).getArgument(use.getOperandNumber()));
      else if (isa<nn::YieldOp>(user))
        reach.insert(user->getParentOp()->getResult(0));
      else if (passes(user))
        reach.insert_range(user->getResults());
    }
  }
  return {reach.begin(), reach.end()};
}

std::vector<bool> codegen::findCheckedInputs(func::FuncOp network) {
  std::vector<bool> checked(network.getNumArguments());
  if (network->hasAttr(nn::stepwiseAttrName))
    return checked;
  const DenseSet<Value> varying =
      findReach(network.getArguments(), [](Operation *) { return true; });
  auto isLayer = [&](Operation *op) {
    return nn::isContraction(op) && (!varying.contains(op->getOperand(0)) ||
                                     !varying.contains(op->getOperand(1)));
  };
  for (BlockArgument input : network.getArguments())
    checked[input.getArgNumber()] =
        isa<FloatType>(nn::getTensorType(input).getElementType()) &&
        llvm::any_of(findReach(input, keepsNonFinite), [&](Value value) {
          return llvm::any_of(value.getUsers(), isLayer);
        });
  return checked;
}
