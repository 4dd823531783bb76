//===- Lanes.cpp - Writes elementwise IR as expressions -------------------===//

#include "dialect/Posit/Codecs/Lanes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq;

Type pq::withElementType(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

Type Lanes::getElementType() const { return getElementTypeOrSelf(value); }

int64_t Lanes::size() const {
  auto vector = dyn_cast<VectorType>(getType());
  return vector ? vector.getNumElements() : 1;
}

Lanes Lanes::like(Operand operand) const {
  if (operand.value)
    return Lanes(*builder, operand.value).broadcast(size());
  Type element = getElementType();
  TypedAttr number;
  if (isFloat())
    number = FloatAttr::get(element, operand.real);
  else
    number = IntegerAttr::get(element, APInt(element.getIntOrFloatBitWidth(),
                                             operand.integer, /*isSigned=*/true,
                                             /*implicitTrunc=*/true));
  if (auto shaped = dyn_cast<ShapedType>(getType()))
    number = DenseElementsAttr::get(shaped, number);
  return {*builder, arith::ConstantOp::create(*builder, number)};
}

Lanes Lanes::broadcast(int64_t count) const {
  if (count == 1 || isa<ShapedType>(getType()))
    return *this;
  return {*builder, builder->createOrFold<vector::BroadcastOp>(
                        VectorType::get(count, getType()), value)};
}

Lanes Lanes::slice(int64_t first, int64_t count) const {
  if (first == 0 && count == size())
    return *this;
  if (count == 1)
    return {*builder, vector::ExtractOp::create(*builder, value, first)};
  SmallVector<int64_t> mask;
  for (int64_t lane = first; lane < first + count; ++lane)
    mask.push_back(lane < size() ? lane : vector::ShuffleOp::kPoisonIndex);
  return {*builder, vector::ShuffleOp::create(*builder, value, value, mask)};
}

Lanes Lanes::to(Type element) const {
  if (element == getElementType())
    return *this;
  Type type = withElementType(getType(), element);
  bool widens = element.getIntOrFloatBitWidth() >
                getElementType().getIntOrFloatBitWidth();
  ImplicitLocOpBuilder &b = *builder;
  if (isFloat() && !element.isFloat())
    return {b, arith::FPToSIOp::create(b, type, value)};
  if (isFloat() && widens)
    return {b, arith::ExtFOp::create(b, type, value)};
  if (isFloat())
    return {b, arith::TruncFOp::create(b, type, value)};
  if (element.isFloat())
    return {b, arith::SIToFPOp::create(b, type, value)};
  if (widens)
    return {b, arith::ExtSIOp::create(b, type, value)};
  return {b, arith::TruncIOp::create(b, type, value)};
}

Lanes Lanes::bitcast(Type element) const {
  return {*builder, arith::BitcastOp::create(
                        *builder, withElementType(getType(), element), value)};
}

template <typename Op, typename... Leading>
Lanes Lanes::binary(Operand other, Leading... leading) const {
  Lanes right = like(other);
  Value left = broadcast(right.size());
  return {*builder, Op::create(*builder, leading..., left, Value(right))};
}

Lanes Lanes::operator+(Operand other) const {
  return isFloat() ? binary<arith::AddFOp>(other)
                   : binary<arith::AddIOp>(other);
}

Lanes Lanes::operator-(Operand other) const {
  return isFloat() ? binary<arith::SubFOp>(other)
                   : binary<arith::SubIOp>(other);
}

Lanes Lanes::operator*(Operand other) const {
  return isFloat() ? binary<arith::MulFOp>(other)
                   : binary<arith::MulIOp>(other);
}

Lanes Lanes::operator/(Operand other) const {
  return isFloat() ? binary<arith::DivFOp>(other)
                   : binary<arith::DivSIOp>(other);
}

Lanes Lanes::operator&(Operand other) const {
  return binary<arith::AndIOp>(other);
}

Lanes Lanes::operator|(Operand other) const {
  return binary<arith::OrIOp>(other);
}

Lanes Lanes::operator<<(Operand other) const {
  return binary<arith::ShLIOp>(other);
}

Lanes Lanes::operator>>(Operand other) const {
  return binary<arith::ShRUIOp>(other);
}

Lanes Lanes::shiftSigned(Operand other) const {
  return binary<arith::ShRSIOp>(other);
}

Lanes Lanes::operator<(Operand other) const {
  return isFloat() ? binary<arith::CmpFOp>(other, arith::CmpFPredicate::OLT)
                   : binary<arith::CmpIOp>(other, arith::CmpIPredicate::slt);
}

Lanes Lanes::operator>(Operand other) const {
  return isFloat() ? binary<arith::CmpFOp>(other, arith::CmpFPredicate::OGT)
                   : binary<arith::CmpIOp>(other, arith::CmpIPredicate::sgt);
}

Lanes Lanes::equals(Operand other) const {
  return isFloat() ? binary<arith::CmpFOp>(other, arith::CmpFPredicate::OEQ)
                   : binary<arith::CmpIOp>(other, arith::CmpIPredicate::eq);
}

Lanes Lanes::max(Operand other) const {
  if (!isFloat())
    return binary<arith::MaxSIOp>(other);
  Lanes result = binary<arith::MaximumFOp>(other);
  result.value.getDefiningOp<arith::MaximumFOp>().setFastmath(
      arith::FastMathFlags::nsz);
  return result;
}

Lanes Lanes::min(Operand other) const {
  if (!isFloat())
    return binary<arith::MinSIOp>(other);
  Lanes result = binary<arith::MinimumFOp>(other);
  result.value.getDefiningOp<arith::MinimumFOp>().setFastmath(
      arith::FastMathFlags::nsz);
  return result;
}

static constexpr auto onlyNumbers =
    arith::FastMathFlags::nsz | arith::FastMathFlags::nnan;

Lanes Lanes::maxOfNumbers(Operand other) const {
  Lanes result = max(other);
  result.value.getDefiningOp<arith::MaximumFOp>().setFastmath(onlyNumbers);
  return result;
}

Lanes Lanes::minOfNumbers(Operand other) const {
  Lanes result = min(other);
  result.value.getDefiningOp<arith::MinimumFOp>().setFastmath(onlyNumbers);
  return result;
}

Lanes Lanes::unsignedMax(Operand other) const {
  return binary<arith::MaxUIOp>(other);
}

Lanes Lanes::unsignedMin(Operand other) const {
  return binary<arith::MinUIOp>(other);
}

Lanes Lanes::abs() const {
  if (isFloat())
    return apply<math::AbsFOp>();
  // Upstream cannot lower math.absi on several dimensions.
  if (auto vector = dyn_cast<VectorType>(getType());
      vector && vector.getRank() > 1)
    return max(like(0) - *this);
  return apply<math::AbsIOp>();
}

Lanes Lanes::fma(Operand factor, Operand addend) const {
  Lanes second = like(factor);
  Lanes third = second.like(addend);
  Value first = broadcast(third.size());
  return {*builder, math::FmaOp::create(*builder, first,
                                        second.broadcast(third.size()), third)};
}

Lanes Lanes::unless(Lanes condition, Operand replacement) const {
  Lanes chosen = broadcast(condition.size()).like(replacement);
  return {*builder, arith::SelectOp::create(*builder, condition, chosen,
                                            broadcast(chosen.size()))};
}
