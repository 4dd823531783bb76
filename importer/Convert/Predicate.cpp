//===- Predicate.cpp - Silences the faults of code that is not taken ------===//

#include "importer/Convert/Predicate.h"
#include "importer/Convert/TensorBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static void predicateIndices(OpOperand &indices, Tensor isTaken) {
  Tensor positions{indices.get(), DataType::Int64};
  if (positions.isConstant())
    return;
  Operation *op = indices.getOwner();
  TensorBuilder b(op->getLoc(), op);
  indices.set(b.map({isTaken, positions}, [](Scalars x) {
                 ImplicitLocOpBuilder &inner = x[1].getBuilder();
                 Value zero = arith::ConstantOp::create(
                     inner, inner.getZeroAttr(x[1].getStored().getType()));
                 return select(x[0], x[1], {inner, zero, x[1].getType()});
               }).value);
}

static void predicateGuards(nn::MapOp map, Tensor isTaken) {
  auto guards = llvm::to_vector(map.getBody()->getOps<nn::GuardOp>());
  if (guards.empty())
    return;
  TensorBuilder b(map.getLoc(), map);
  map.getInputsMutable().append(
      b.raiseRank(isTaken, map.getType().getRank()).value);
  Scalar taken(b, map.getBody()->addArgument(b.getI8Type(), b.getLoc()),
               DataType::Bool);
  for (nn::GuardOp guard : guards) {
    b.setInsertionPoint(guard);
    guard.getValueMutable().assign(arith::SelectOp::create(
        b, guard.getCondition(), guard.getValue(), guard.getFallback()));
    guard.getConditionMutable().assign(arith::OrIOp::create(
        b, guard.getCondition(), (taken == 0).getCondition()));
  }
}

void importer::predicateFaultsAfter(Operation *last, Tensor isTaken) {
  for (Operation *op = last->getNextNode(); op; op = op->getNextNode()) {
    if (auto gather = dyn_cast<nn::GatherOp>(op))
      predicateIndices(gather.getIndicesMutable(), isTaken);
    else if (auto scatter = dyn_cast<nn::ScatterOp>(op))
      predicateIndices(scatter.getIndicesMutable(), isTaken);
    else if (auto map = dyn_cast<nn::MapOp>(op))
      predicateGuards(map, isTaken);
  }
}
