//===- PositOps.cpp - Verifiers of the posit ops --------------------------===//

#include "dialect/Posit/IR/PositOps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq::posit;

#define GET_OP_CLASSES
#include "dialect/Posit/IR/PositOps.cpp.inc"

LogicalResult ConstantOp::verify() {
  Type expected = getPositElementType(getType()).getStorageType();
  if (auto shaped = dyn_cast<ShapedType>(getType()))
    expected = shaped.clone(expected);
  if (getValue().getType() != expected)
    return emitOpError("expects codes of type ")
           << expected << ", but found " << getValue().getType();
  return success();
}

LogicalResult BitcastOp::verify() {
  Type from = getElementTypeOrSelf(getInput());
  Type to = getElementTypeOrSelf(getType());
  if (isa<PositType>(to))
    std::swap(from, to);
  auto posit = dyn_cast<PositType>(from);
  if (!posit || !to.isSignlessInteger(posit.getWidth()))
    return emitOpError("expects a posit and an integer of the same width");
  return success();
}

LogicalResult ToFixedOp::verify() {
  PositType posit = getPositElementType(getInput().getType());
  unsigned needed = (2 * posit.getFormat().maxExponent()) + 2;
  if (getElementTypeOrSelf(getType()).getIntOrFloatBitWidth() < needed)
    return emitOpError("needs ") << needed << " bits to hold " << posit;
  return success();
}

static LogicalResult verifyScale(Operation *op, ShapedType data,
                                 ShapedType scale) {
  if (scale.getRank() != data.getRank())
    return op->emitOpError("expects a scale of rank ") << data.getRank();
  for (auto [size, count] : llvm::zip(data.getShape(), scale.getShape()))
    if (count == 0 || size % count != 0)
      return op->emitOpError("cannot share ")
             << count << " scales among " << size << " elements";
  return success();
}

LogicalResult DequantizeOp::verify() {
  return verifyScale(*this, getType(), getScale().getType());
}

LogicalResult QuantizeOp::verify() {
  return verifyScale(*this, getType(), getScale().getType());
}
