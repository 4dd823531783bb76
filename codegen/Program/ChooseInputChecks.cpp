//===- ChooseInputChecks.cpp - Which inputs must be numbers ---------------===//

#include "codegen/Program/ChooseInputChecks.h"

#include "dialect/NN/IR/NNOps.h"
#include "dialect/NN/IR/Stepwise.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static bool isPlainArithmetic(Operation &op) {
  return isa<posit::PositDialect>(op.getDialect()) ||
         isa<arith::ConstantOp, arith::AddFOp, arith::SubFOp, arith::MulFOp,
             arith::DivFOp, arith::NegFOp, arith::ExtFOp, arith::TruncFOp,
             math::AbsFOp, math::FmaOp, math::LogOp, math::SqrtOp, nn::YieldOp>(
             op);
}

static bool keepsInfinity(Operation *op) {
  if (auto map = dyn_cast<nn::MapOp>(op))
    return llvm::all_of(*map.getBody(), isPlainArithmetic);
  if (auto reduce = dyn_cast<nn::ReduceOp>(op))
    return reduce.getCombiner() == nn::Combiner::Sum;
  if (auto pool = dyn_cast<nn::PoolOp>(op))
    return pool.getCombiner() == nn::Combiner::Sum;
  return nn::isView(op) || isPlainArithmetic(*op);
}

/// Only a choice by a condition, or a step to integers, is rid of a NaN.
static bool keepsNan(Operation *op) {
  auto isInteger = [](Type type) {
    return getElementTypeOrSelf(type).isInteger();
  };
  const bool chooses =
      isa<nn::MapOp>(op) && llvm::any_of(op->getOperandTypes(), isInteger);
  return !chooses && llvm::none_of(op->getResultTypes(), isInteger);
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

DenseSet<Operation *> codegen::findLayersOfWeights(func::FuncOp network) {
  const DenseSet<Value> varying =
      findReach(network.getArguments(), [](Operation *) { return true; });
  DenseSet<Operation *> layers;
  network.walk([&](Operation *op) {
    if (nn::isContraction(op) && (!varying.contains(op->getOperand(0)) ||
                                  !varying.contains(op->getOperand(1))))
      layers.insert(op);
  });
  return layers;
}

std::vector<InputCheck> codegen::chooseInputChecks(func::FuncOp network) {
  std::vector<InputCheck> checks(network.getNumArguments(), InputCheck::None);
  if (network->hasAttr(nn::stepwiseAttrName))
    return checks;
  const DenseSet<Operation *> layers = findLayersOfWeights(network);
  auto isLayer = [&](Operation *op) { return layers.contains(op); };
  auto reachesLayer = [&](Value input, function_ref<bool(Operation *)> passes) {
    return llvm::any_of(findReach(input, passes), [&](Value value) {
      return llvm::any_of(value.getUsers(), isLayer);
    });
  };
  for (auto [input, check] : llvm::zip_equal(network.getArguments(), checks)) {
    if (!isa<FloatType>(nn::getTensorType(input).getElementType()))
      continue;
    if (reachesLayer(input, keepsInfinity))
      check = InputCheck::NanAndInfinity;
    else if (reachesLayer(input, keepsNan))
      check = InputCheck::Nan;
  }
  return checks;
}
