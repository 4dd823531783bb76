//===- SkipBranches.cpp - Finds the work of a branch not taken ------------===//

#include "codegen/Passes.h"
#include "dialect/NN/IR/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace pq::codegen {
#define GEN_PASS_DEF_SKIPBRANCHES
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;

/// A tensor of one integer, outside any kernel, and the truth that it must
/// have.
using Condition = std::pair<Value, bool>;
using Conditions = SmallVector<Condition, 1>;

/// The kernel's operand that `truth`, in the body of `map`, tests for zero.
static Value findTested(nn::MapOp map, Value truth) {
  auto compare = truth.getDefiningOp<arith::CmpIOp>();
  if (!compare || compare.getPredicate() != arith::CmpIPredicate::ne ||
      !isa<BlockArgument>(compare.getLhs()) ||
      !matchPattern(compare.getRhs(), m_Zero()))
    return {};
  Value tensor =
      map.getOperand(cast<BlockArgument>(compare.getLhs()).getArgNumber());
  while (auto reshape = tensor.getDefiningOp<nn::ReshapeOp>())
    tensor = reshape.getInput();
  auto argument = dyn_cast<BlockArgument>(tensor);
  auto kernel = dyn_cast<nn::KernelOp>(map->getParentOp());
  if (!kernel || !argument || nn::countElements(tensor) != 1)
    return {};
  return kernel.getOperand(argument.getArgNumber());
}

namespace {
/// Tells what must hold for a value to make any difference.
class Demand {
public:
  /// Takes each op after its users.
  void visit(Block &block) {
    for (Operation &op : llvm::reverse(block)) {
      for (Value result : op.getResults())
        gather(result);
      for (Region &region : op.getRegions())
        visit(region.front());
    }
    for (Value argument : block.getArguments())
      gather(argument);
  }

  Conditions get(Value value) const { return demands.lookup(value); }

private:
  Conditions findFor(OpOperand &use) const;

  void gather(Value value) {
    std::optional<Conditions> shared;
    for (OpOperand &use : value.getUses()) {
      const Conditions own = findFor(use);
      if (!shared)
        shared = own;
      llvm::erase_if(*shared, [&](Condition each) {
        return !llvm::is_contained(own, each);
      });
    }
    if (shared && !shared->empty())
      demands[value] = *shared;
  }

  DenseMap<Value, Conditions> demands;
};
} // namespace

Conditions Demand::findFor(OpOperand &use) const {
  Operation *user = use.getOwner();
  const unsigned number = use.getOperandNumber();
  if (isa<nn::YieldOp>(user) && !isa<nn::RecurOp>(user->getParentOp()))
    return get(user->getParentOp()->getResult(0));
  if (isa<nn::MapOp, nn::KernelOp>(user))
    return get(user->getRegion(0).getArgument(number));
  if (user->getNumResults() != 1)
    return {};
  Conditions conditions = get(user->getResult(0));
  auto select = dyn_cast<arith::SelectOp>(user);
  auto map = dyn_cast<nn::MapOp>(user->getParentOp());
  if (select && map && number != 0)
    if (Value tested = findTested(map, select.getCondition()))
      conditions.emplace_back(tested, number == 1);
  return conditions;
}

/// Returns whether any of the conditions is known in time.
static bool require(nn::KernelOp kernel, const Conditions &conditions,
                    StringRef attribute) {
  SmallVector<bool> truths;
  for (auto [tensor, truth] : conditions) {
    if (Operation *source = tensor.getDefiningOp();
        source && !source->isBeforeInBlock(kernel))
      continue;
    kernel.getInputsMutable().append(tensor);
    kernel.getBody()->addArgument(tensor.getType(), kernel.getLoc());
    truths.push_back(truth);
  }
  if (!truths.empty())
    kernel->setAttr(attribute,
                    DenseBoolArrayAttr::get(kernel.getContext(), truths));
  return !truths.empty();
}

namespace {
struct SkipBranchesPass : codegen::impl::SkipBranchesBase<SkipBranchesPass> {
  void runOnOperation() override {
    for (func::FuncOp entry : program::getEntries(getOperation())) {
      Demand demand;
      demand.visit(entry.front());
      for (auto kernel : entry.getOps<nn::KernelOp>()) {
        // A later call may want what lasts.
        if (kernel.appends() || kernel.runsOnce() ||
            require(kernel, demand.get(kernel), program::onlyIfAttrName))
          continue;
        for (Operation &op : llvm::reverse(*kernel.getBody()))
          if (nn::isContraction(&op)) {
            require(kernel, demand.get(op.getResult(0)),
                    program::productOnlyIfAttrName);
            break;
          }
      }
    }
  }
};
} // namespace
