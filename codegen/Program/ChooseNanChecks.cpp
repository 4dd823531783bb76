//===- ChooseNanChecks.cpp - Where a call looks for NaN -------------------===//

#include "codegen/Passes.h"
#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Signature.h"
#include "dialect/Posit/IR/PositOps.h"

namespace pq::codegen {
#define GEN_PASS_DEF_CHOOSENANCHECKS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using program::InputCheck;
using Layers = DenseSet<Operation *>;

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

/// Whether a map gives another value in place of NaN, as an imputer does.
static bool replacesNan(nn::MapOp map) {
  auto choice =
      map.getBody()->back().getOperand(0).getDefiningOp<arith::SelectOp>();
  auto test =
      choice ? choice.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  return test && test.getPredicate() == arith::CmpFPredicate::UNO &&
         test.getLhs() == choice.getFalseValue();
}

/// Only a choice by a condition, or a step to integers, is rid of a NaN.
static bool keepsNan(Operation *op) {
  auto isInteger = [](Type type) {
    return getElementTypeOrSelf(type).isInteger();
  };
  auto map = dyn_cast<nn::MapOp>(op);
  const bool chooses = map && (llvm::any_of(op->getOperandTypes(), isInteger) ||
                               replacesNan(map));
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

/// The contractions of which an operand depends on no input.
static Layers findLayersOfWeights(func::FuncOp network) {
  const DenseSet<Value> varying =
      findReach(network.getArguments(), [](Operation *) { return true; });
  Layers layers;
  network.walk([&](Operation *op) {
    if (nn::isContraction(op) && (!varying.contains(op->getOperand(0)) ||
                                  !varying.contains(op->getOperand(1))))
      layers.insert(op);
  });
  return layers;
}

static InputCheck chooseCheck(Value input, const Layers &layers) {
  auto isLayer = [&](Operation *op) { return layers.contains(op); };
  auto reachesLayer = [&](function_ref<bool(Operation *)> passes) {
    return llvm::any_of(findReach(input, passes), [&](Value value) {
      return llvm::any_of(value.getUsers(), isLayer);
    });
  };
  if (!isa<FloatType>(getElementTypeOrSelf(input)))
    return InputCheck::None;
  if (reachesLayer(keepsInfinity))
    return InputCheck::NanAndInfinity;
  return reachesLayer(keepsNan) ? InputCheck::Nan : InputCheck::None;
}

static bool holdsIntegers(Value tensor) {
  return getElementTypeOrSelf(tensor).isInteger();
}

/// What `tensor` is computed from, into kernels and recurrences and out again.
static SmallVector<Value> listSources(Value tensor) {
  auto argument = dyn_cast<BlockArgument>(tensor);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : tensor.getDefiningOp();
  if (!isa<nn::KernelOp, nn::RecurOp>(op))
    return op->getOperands();
  SmallVector<Value> sources;
  if (argument)
    sources.push_back(op->getOperand(argument.getArgNumber()));
  if (!argument || isa<nn::RecurOp>(op))
    sources.push_back(op->getRegion(0).front().getTerminator()->getOperand(0));
  return sources;
}

static void guardResult(Operation *layer) {
  ImplicitLocOpBuilder b(layer->getLoc(), layer->getContext());
  b.setInsertionPointAfter(layer);
  Value result = layer->getResult(0);
  Value guarded =
      nn::createMap(b, result, [](ImplicitLocOpBuilder &inner, ValueRange x) {
        Value isNumber =
            arith::CmpFOp::create(inner, arith::CmpFPredicate::ORD, x[0], x[0]);
        return nn::GuardOp::create(inner, x[0].getType(), isNumber, x[0], x[0],
                                   nn::Fault::NotFinite)
            .getResult();
      });
  result.replaceAllUsesExcept(guarded, guarded.getDefiningOp());
}

static void guardLayers(func::FuncOp network, const Layers &layers) {
  SetVector<Value> exposed;
  auto expose = [&](ValueRange tensors) {
    for (Value tensor : tensors)
      if (!holdsIntegers(tensor))
        exposed.insert(tensor);
  };
  network.walk([&](nn::MapOp map) {
    if (holdsIntegers(map))
      expose(map.getInputs());
  });

  // A layer passes on the NaN of those before it.
  SmallVector<Operation *> last;
  for (size_t next = 0; next < exposed.size();) {
    const Value tensor = exposed[next++];
    if (layers.contains(tensor.getDefiningOp()))
      last.push_back(tensor.getDefiningOp());
    else
      expose(listSources(tensor));
  }
  llvm::for_each(last, guardResult);
}

namespace {
struct ChooseNanChecksPass
    : codegen::impl::ChooseNanChecksBase<ChooseNanChecksPass> {
  void runOnOperation() override {
    func::FuncOp network = nn::getNetwork(getOperation());
    if (!network || network->hasAttr(nn::stepwiseAttrName))
      return;
    const Layers layers = findLayersOfWeights(network);
    for (BlockArgument input : network.getArguments())
      if (InputCheck check = chooseCheck(input, layers);
          check != InputCheck::None)
        network.setArgAttr(input.getArgNumber(), program::checkAttrName,
                           program::InputCheckAttr::get(&getContext(), check));
    guardLayers(network, layers);
  }
};
} // namespace
