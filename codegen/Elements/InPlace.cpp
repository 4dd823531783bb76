//===- InPlace.cpp - The operands that a kernel may overwrite -------------===//

#include "codegen/Elements/InPlace.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/Posit/IR/PositOps.h"

using namespace mlir;
using namespace pq;

static int64_t count(Value tensor) {
  return nn::getTensorType(tensor).getNumElements();
}

static bool keepsPositions(OpOperand &use) {
  Operation *user = use.getOwner();
  bool isElementwise = isa<nn::MapOp, nn::ReshapeOp>(user) ||
                       (isa<posit::QuantizeOp, posit::DequantizeOp>(user) &&
                        use.getOperandNumber() == 0);
  return isElementwise && count(user->getResult(0)) == count(use.get());
}

bool codegen::isReadInStep(nn::KernelOp kernel, Value operand) {
  if (count(operand) != count(kernel) ||
      nn::getTensorBytes(nn::getTensorType(operand)) !=
          nn::getTensorBytes(kernel.getType()))
    return false;
  Block *body = kernel.getBody();
  llvm::SetVector<Value> followers;
  for (auto [outer, inner] :
       llvm::zip(kernel->getOperands(), body->getArguments()))
    if (outer == operand)
      followers.insert(inner);
  for (size_t next = 0; next < followers.size(); ++next)
    for (OpOperand &use : followers[next].getUses()) {
      if (use.getOwner() == body->getTerminator())
        continue;
      if (!keepsPositions(use))
        return false;
      followers.insert(use.getOwner()->getResult(0));
    }
  return true;
}
