//===- Attention.cpp - Finds a softmax between two matrix products --------===//

#include "dialect/NN/IR/Attention.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace pq;
using namespace pq::nn;

using Ops = llvm::SetVector<Operation *>;

/// On each side of the softmax.
static constexpr size_t maxOpsBetween = 32;

static bool keepsPositions(Operation *op, Value tensor) {
  return isa<MapOp, ReshapeOp>(op) &&
         haveSamePositions(op->getResult(0), tensor);
}

/// `first` and the ops after it, if all of them work element by element and
/// lead only to the first operand of `last`. Otherwise empty.
static Ops collectUpTo(Operation *first, Operation *last) {
  Ops ops;
  ops.insert(first);
  for (size_t i = 0; i < ops.size(); ++i)
    for (OpOperand &use : ops[i]->getUses()) {
      Operation *user = use.getOwner();
      if (user == last && use.getOperandNumber() == 0)
        continue;
      if (ops.size() > maxOpsBetween || user->getBlock() != last->getBlock() ||
          !keepsPositions(user, first->getResult(0)))
        return {};
      ops.insert(user);
    }
  return ops;
}

/// The result of collectUpTo for the nearest `Op` that has one.
template <typename Op>
static Ops collectBefore(Operation *last) {
  llvm::SetVector<Value> sources;
  sources.insert(last->getOperand(0));
  for (size_t i = 0; i < sources.size() && i < 2 * maxOpsBetween; ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (!op || op->getBlock() != last->getBlock())
      continue;
    if (keepsPositions(op, last->getOperand(0)))
      sources.insert_range(op->getOperands());
    else if (Ops ops = isa<Op>(op) ? collectUpTo(op, last) : Ops();
             !ops.empty())
      return ops;
  }
  return {};
}

/// Whether the softmax runs along the rows that both products have.
static bool rowsAgree(Attention &attention) {
  ArrayRef<Extent> scores = getExtents(attention.scores);
  ArrayRef<Extent> weights = getExtents(attention.mixture.getLhs());
  ArrayRef<Extent> fromAxis =
      getExtents(attention.softmax).drop_front(attention.softmax.getAxis());
  return fromAxis == scores.take_back() &&
         scores.take_back(2) == weights.take_back(2) &&
         weights.drop_back() == getExtents(attention.mixture).drop_back();
}

static bool isPlain(MatMulOp product) {
  return !product.getBias() && countElements(product) != 0 &&
         countElements(product.getLhs()) != 0;
}

std::optional<Attention> Attention::endingIn(Operation *op) {
  auto mixture = dyn_cast<MatMulOp>(op);
  Ops weighing = mixture ? collectBefore<SoftmaxOp>(mixture) : Ops();
  Ops scoring =
      weighing.empty() ? Ops() : collectBefore<MatMulOp>(weighing.front());
  if (scoring.empty())
    return std::nullopt;
  Attention attention{cast<MatMulOp>(scoring.front()),
                      cast<SoftmaxOp>(weighing.front()), mixture,
                      SmallVector<Operation *>(scoring.getArrayRef())};
  llvm::append_range(attention.innerOps, weighing);
  if (attention.softmax.getLog() || !isPlain(attention.scores) ||
      !isPlain(mixture) || !rowsAgree(attention))
    return std::nullopt;
  return attention;
}
