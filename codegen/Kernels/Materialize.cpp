//===- Materialize.cpp - Stores any tensor of a kernel --------------------===//

#include "codegen/Kernels/Materialize.h"
#include "codegen/Kernels/Contraction.h"
#include "codegen/Kernels/LoopNest.h"
#include "codegen/Kernels/Sequential.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Ops = llvm::SetVector<Operation *>;

/// Adds the ops between memory and `tensor`, each after its operands.
static void collectOps(Value tensor, const KernelMemory &memory, Ops &ops) {
  Operation *op = tensor.getDefiningOp();
  if (!op || ops.contains(op) || memory.isHeld(tensor))
    return;
  llvm::SetVector<Value> inputs(llvm::from_range, op->getOperands());
  if (isa<nn::RecurOp>(op))
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
  for (Value input : inputs)
    collectOps(input, memory, ops);
  ops.insert(op);
}

static int64_t count(Operation *op) {
  return nn::getTensorType(op->getResult(0)).getNumElements();
}

/// The ops that need loops of their own, in order. Among them is whatever comes
/// of a reduction and is then broadcast, which would otherwise be reduced anew
/// for every element.
static SmallVector<Operation *> findLeaders(const Ops &ops) {
  SmallVector<Operation *> leaders;
  DenseSet<Operation *> reduced;
  for (Operation *op : ops) {
    bool reduces = isa<nn::ReduceOp>(op) ||
                   llvm::any_of(op->getOperands(), [&](Value input) {
                     return reduced.contains(input.getDefiningOp());
                   });
    bool isBroadcast = llvm::any_of(op->getUsers(), [&](Operation *user) {
      return isa<nn::MapOp, nn::SliceOp>(user) && ops.contains(user) &&
             count(user) > count(op);
    });
    if (nn::isContraction(op) || nn::isSequential(op) ||
        (reduces && isBroadcast))
      leaders.push_back(op);
    else if (reduces)
      reduced.insert(op);
  }
  return leaders;
}

/// Whether each element of `contraction` bears only on the one at its position.
static bool leadsElementwise(Operation *contraction, const Ops &ops) {
  DenseSet<Operation *> followers = {contraction};
  for (Operation *op : ops) {
    if (llvm::none_of(op->getOperands(), [&](Value input) {
          return followers.contains(input.getDefiningOp());
        }))
      continue;
    if (!isa<nn::MapOp, nn::ReshapeOp, posit::QuantizeOp>(op) ||
        count(op) != count(contraction))
      return false;
    followers.insert(op);
  }
  return true;
}

static void holdInScratch(Operation *op, Evaluator &evaluator) {
  Value tensor = op->getResult(0);
  Buffer scratch = evaluator.getMemory().allocateScratch(
      getStorageType(tensor), nn::getTensorType(tensor).getNumElements());
  materialize(tensor, scratch, evaluator);
  evaluator.getMemory().hold(tensor, scratch);
}

void codegen::materialize(Value tensor, Buffer destination,
                          Evaluator &evaluator) {
  if (nn::getTensorType(tensor).getNumElements() == 0)
    return;
  Ops ops;
  collectOps(tensor, evaluator.getMemory(), ops);
  SmallVector<Operation *> leaders = findLeaders(ops);
  if (leaders.empty())
    return emitLoopNest(tensor, ops.getArrayRef(), destination, evaluator);

  Operation *last = leaders.pop_back_val();
  for (Operation *earlier : leaders)
    holdInScratch(earlier, evaluator);
  if (nn::isContraction(last) && leadsElementwise(last, ops))
    return emitContraction(tensor, last, destination, evaluator);
  if (last == tensor.getDefiningOp())
    return emitSequential(last, destination, evaluator);
  holdInScratch(last, evaluator);
  materialize(tensor, destination, evaluator);
}
