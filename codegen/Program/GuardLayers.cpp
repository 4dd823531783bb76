//===- GuardLayers.cpp - Reports a NaN before it can become an integer ----===//

#include "codegen/Program/GuardLayers.h"

#include "codegen/Program/ChooseInputChecks.h"
#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Stepwise.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq;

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

bool codegen::isLayerGuard(Operation *op) {
  auto map = dyn_cast_if_present<nn::MapOp>(op);
  return map &&
         llvm::any_of(map.getBody()->getOps<nn::GuardOp>(), [](auto guard) {
           return guard.getFault() == nn::Fault::NotFinite;
         });
}

bool codegen::guardLayers(func::FuncOp network) {
  if (network->hasAttr(nn::stepwiseAttrName))
    return false;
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
  const DenseSet<Operation *> layers = findLayersOfWeights(network);
  SmallVector<Operation *> last;
  for (size_t next = 0; next < exposed.size();) {
    const Value tensor = exposed[next++];
    if (layers.contains(tensor.getDefiningOp()))
      last.push_back(tensor.getDefiningOp());
    else
      expose(listSources(tensor));
  }
  llvm::for_each(last, guardResult);
  return !last.empty();
}
