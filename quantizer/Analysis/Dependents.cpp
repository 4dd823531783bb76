//===- Dependents.cpp - The tensors whose range an input bears on ---------===//

#include "quantizer/Analysis/Inventory.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// Whether an integer only picks between branches, as a sample rate may.
static bool isOnlyCompared(Value value) {
  return llvm::all_of(value.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<nn::KernelOp, nn::MapOp>(user))
      return isOnlyCompared(
          user->getRegion(0).getArgument(use.getOperandNumber()));
    return isa<arith::CmpIOp>(user) ||
           (isa<nn::ReshapeOp>(user) && isOnlyCompared(user->getResult(0)));
  });
}

std::vector<size_t> quantizer::findDependents(const Inventory &inventory,
                                              unsigned input) {
  const UseAnalysis &uses = inventory.getUses();
  const Value source = inventory.getNetwork().getArgument(input);
  const bool isIndex = !isa<FloatType>(getElementTypeOrSelf(source));
  if (isIndex && nn::countElements(source) == 1 && isOnlyCompared(source))
    return {};
  llvm::SetVector<Value> reached;
  llvm::SetVector<size_t> dependents;
  reached.insert(source);
  for (size_t i = 0; i < reached.size(); ++i) {
    const Value tensor = reached[i];
    if (uses.feedsSoftmax(tensor) && !uses.getFacts(tensor).isLearned)
      continue;
    for (Operation *user : tensor.getUsers()) {
      auto kernel = dyn_cast<nn::KernelOp>(user);
      if (!kernel)
        continue;
      const Facts result = uses.getFacts(kernel);
      if (isIndex && result.growth == Growth::Bounded && !result.isWhole)
        continue;
      reached.insert(kernel);
      if (std::optional<size_t> place = inventory.find(kernel);
          place && uses.getNeed(kernel).width != floatWidth)
        dependents.insert(*place);
      for (Value operand : kernel.getInputs())
        if (std::optional<size_t> place = inventory.find(operand);
            place && inventory.getTensors()[*place].contraction)
          dependents.insert(*place);
    }
  }
  return {dependents.begin(), dependents.end()};
}
