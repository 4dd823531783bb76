//===- PositOps.cpp - Verifiers of the posit ops --------------------------===//

#include "dialect/Posit/IR/PositOps.h"
#include "dialect/Posit/IR/Folding.h"
#include "posit/Arithmetic.h"
#include "posit/Elementary.h"
#include "posit/Quire.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq::posit;

#define GET_OP_CLASSES
#include "dialect/Posit/IR/PositOps.cpp.inc"

template <typename Code>
static std::optional<int64_t> findWideCode(ArrayRef<char> bytes,
                                           unsigned width) {
  for (; bytes.size() >= sizeof(Code); bytes = bytes.drop_front(sizeof(Code))) {
    Code code;
    std::memcpy(&code, bytes.data(), sizeof(Code));
    if (!llvm::isIntN(width, code))
      return code;
  }
  return std::nullopt;
}

/// Reads raw bytes, since a constant may hold all the weights of a layer.
static std::optional<int64_t> findWideCode(Attribute codes,
                                           pq::PositFormat format) {
  if (format.width == format.storageWidth())
    return std::nullopt;
  if (auto scalar = dyn_cast<IntegerAttr>(codes)) {
    if (llvm::isIntN(format.width, scalar.getInt()))
      return std::nullopt;
    return scalar.getInt();
  }
  auto dense = dyn_cast<DenseElementsAttr>(codes);
  ArrayRef<char> bytes = dense
                             ? dense.getRawData()
                             : cast<DenseResourceElementsAttr>(codes).getData();
  if (format.storageWidth() == 8)
    return findWideCode<int8_t>(bytes, format.width);
  if (format.storageWidth() == 16)
    return findWideCode<int16_t>(bytes, format.width);
  return findWideCode<int32_t>(bytes, format.width);
}

LogicalResult ConstantOp::verify() {
  PositType posit = getPositElementType(getType());
  Type expected = posit.getStorageType();
  if (auto shaped = dyn_cast<ShapedType>(getType()))
    expected = shaped.clone(expected);
  if (getValue().getType() != expected)
    return emitOpError("expects codes of type ")
           << expected << ", but found " << getValue().getType();
  if (!isa<IntegerAttr, DenseIntElementsAttr, DenseResourceElementsAttr>(
          getValue()))
    return emitOpError("expects an integer, dense elements or a resource");
  if (std::optional<int64_t> code = findWideCode(getValue(), posit.getFormat()))
    return emitOpError("has the code ")
           << *code << ", which is not sign-extended from " << posit.getWidth()
           << " bits";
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

template <typename Op>
static LogicalResult verifyScaling(Op op, Value posits) {
  PositType type = getPositElementType(posits.getType());
  if (op.getWindow() && (op.getWindow()->size() != 2 ||
                         !getWindow(op)->isValid(type.getFormat())))
    return op.emitOpError("expects a window of two values of ")
           << type << ", with 0 between them";
  return verifyScale(op, op.getType(), op.getScale().getType());
}

LogicalResult DequantizeOp::verify() {
  return verifyScaling(*this, getInput());
}

LogicalResult QuantizeOp::verify() { return verifyScaling(*this, getResult()); }

static LogicalResult verifyTerms(Operation *op, QuireType quire, Type posits) {
  PositType posit = getPositElementType(posits);
  if (posit.getWidth() != quire.getWidth() || posit.getEs() != quire.getEs())
    return op->emitOpError("expects posits of the width and es of ")
           << quire << ", but found " << posit;
  return success();
}

LogicalResult QuireMulAddOp::verify() {
  return verifyTerms(*this, getQuire().getType(), getLhs().getType());
}

LogicalResult QuireRoundOp::verify() {
  return verifyTerms(*this, getQuire().getType(), getType());
}

arith::CmpIPredicate CompareOp::getCodePredicate() {
  using enum arith::CmpIPredicate;
  // In the order of `Predicate`.
  constexpr std::array predicates{eq, ne, slt, sle, sgt, sge};
  return predicates[static_cast<size_t>(getPredicate())];
}

bool pq::posit::hasStaticShapes(Operation *op) {
  auto isStatic = [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return !shaped || shaped.hasStaticShape();
  };
  return llvm::all_of(op->getOperandTypes(), isStatic) &&
         llvm::all_of(op->getResultTypes(), isStatic);
}
