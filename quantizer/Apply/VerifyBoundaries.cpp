//===- VerifyBoundaries.cpp - Checks where posits are converted -----------===//

#include "dialect/NN/IR/NNOps.h"
#include "dialect/Posit/IR/PositOps.h"
#include "quantizer/Apply/Quantizer.h"

using namespace mlir;
using namespace pq;

static bool convertsFromPosit(Operation *op) {
  return isa<posit::DequantizeOp, posit::ToFloatOp, posit::ToFixedOp>(op);
}

static bool convertsToPosit(Operation *op) {
  return isa<posit::QuantizeOp, posit::FromFloatOp>(op);
}

static LogicalResult verifyLoad(Operation *op) {
  Value input = op->getOperand(0);
  if (Operation *producer = input.getDefiningOp())
    return op->emitOpError(
        convertsToPosit(producer)
            ? "reads back a value that its kernel rounded: a stored value is "
              "rounded once"
            : "must convert an argument of its kernel");
  if (!input.hasOneUse())
    return op->emitOpError("must be the only reader of its argument");
  return success();
}

static LogicalResult verifyStore(Operation *op, nn::KernelOp kernel) {
  if (kernel.getStoredValue() != op->getResult(0))
    return op->emitOpError("must give the value that its kernel yields");
  return success();
}

static LogicalResult verifyConversion(Operation *op) {
  if (op->getParentOfType<nn::MapOp>())
    return op->emitOpError("converts inside the body of a map");
  auto kernel = dyn_cast<nn::KernelOp>(op->getParentOp());
  if (!kernel)
    return op->emitOpError("converts outside a kernel");
  return convertsFromPosit(op) ? verifyLoad(op) : verifyStore(op, kernel);
}

LogicalResult quantizer::verifyBoundaries(ModuleOp module) {
  bool valid = true;
  module.walk([&](Operation *op) {
    if (convertsFromPosit(op) || convertsToPosit(op))
      valid &= succeeded(verifyConversion(op));
  });
  return success(valid);
}
