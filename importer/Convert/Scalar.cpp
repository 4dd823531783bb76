//===- Scalar.cpp - Writes the body of an nn.map as arithmetic ------------===//

#include "importer/Convert/Scalar.h"
#include "dialect/NN/IR/Signature.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;
using namespace pq;
using namespace pq::importer;

Value Scalar::getStored() const {
  if (value.getType().isInteger(1))
    return ExtUIOp::create(*builder, builder->getI8Type(), value);
  return value;
}

Value Scalar::getCondition() const {
  return value.getType().isInteger(1) ? value : (*this != 0).value;
}

Scalar Scalar::getInteger(int64_t integer) const {
  Type inner = getInnerType(builder->getContext(), type);
  APInt bits = APInt(64, integer).trunc(inner.getIntOrFloatBitWidth());
  return {*builder, ConstantOp::create(*builder, IntegerAttr::get(inner, bits)),
          type};
}

Scalar Scalar::adopt(Scalar other) const {
  if (other.value)
    return other;
  if (!isFloat(type))
    return getInteger(static_cast<int64_t>(other.number));
  FloatAttr number = builder->getFloatAttr(value.getType(), other.number);
  return {*builder, ConstantOp::create(*builder, number), type};
}

void Scalar::unify(Scalar &x, Scalar &y) {
  x = y.adopt(x);
  y = x.adopt(y);
  if (x.type == DataType::Float64 || y.type == DataType::Float64) {
    x = x.castTo(DataType::Float64);
    y = y.castTo(DataType::Float64);
  }
}

Scalar Scalar::saturateTo(DataType target) const {
  int bits = static_cast<int>(8 * getInfo(target).bytes);
  float end = std::ldexp(1.0F, isSigned(target) ? bits - 1 : bits);
  double last = type == DataType::Float64 ? std::nextafter(double{end}, 0.0)
                                          : std::nextafter(end, 0.0F);
  Scalar clamped = minimum(maximum(*this, isSigned(target) ? -end : 0), last);
  Value safe = select(isNan(*this), 0, clamped).value;
  Type inner = getInnerType(builder->getContext(), target);
  if (isSigned(target))
    return {*builder, FPToSIOp::create(*builder, inner, safe), target};
  return {*builder, FPToUIOp::create(*builder, inner, safe), target};
}

Scalar Scalar::bitcastTo(DataType target) const {
  Type inner = getInnerType(builder->getContext(), target);
  return {*builder, builder->createOrFold<BitcastOp>(inner, getStored()),
          target};
}

Scalar Scalar::castTo(DataType target, bool saturates) const {
  if (target == type)
    return *this;
  if (!isExternal(target))
    return narrowTo(target, saturates);
  if (target == DataType::Bool)
    return *this != 0;
  if (isFloat(type) && !isFloat(target))
    return saturateTo(target);

  ImplicitLocOpBuilder &b = *builder;
  Type inner = getInnerType(b.getContext(), target);
  Value result = convertScalarToDtype(b, b.getLoc(), getStored(), inner,
                                      /*isUnsignedCast=*/!isSigned(type));
  if (target == DataType::Float16 || target == DataType::BFloat16) {
    Type half = nn::getElementType(b.getContext(), target);
    result =
        ExtFOp::create(b, inner, TruncFOp::create(b, half, result).getResult());
  }
  return {b, result, target};
}

template <typename FloatOp, typename SignedOp, typename UnsignedOp = SignedOp>
static Scalar applyByType(Scalar x, Scalar y) {
  Scalar::unify(x, y);
  if (isFloat(x.getType()))
    return x.apply<FloatOp>(y);
  return isSigned(x.getType()) ? x.apply<SignedOp>(y) : x.apply<UnsignedOp>(y);
}

static Scalar compare(Scalar x, Scalar y, CmpFPredicate ofFloats,
                      CmpIPredicate ofSigned, CmpIPredicate ofUnsigned) {
  Scalar::unify(x, y);
  ImplicitLocOpBuilder &b = x.getBuilder();
  Value left = x.getStored();
  Value right = y.getStored();
  if (isFloat(x.getType()))
    return {b, CmpFOp::create(b, ofFloats, left, right), DataType::Bool};
  CmpIPredicate predicate = isSigned(x.getType()) ? ofSigned : ofUnsigned;
  return {b, CmpIOp::create(b, predicate, left, right), DataType::Bool};
}

/// Processors trap on a divisor of 0, and on the lowest integer over -1. Both
/// become 1 here, and the first is reported.
static Scalar getSafeDivisor(Scalar y) {
  Scalar nonzero = guard(y != 0, y, 1, nn::Fault::DivisionByZero);
  return isSigned(y.getType()) ? select(y == -1, 1, nonzero) : nonzero;
}

namespace pq::importer {

Scalar operator-(Scalar x) {
  return isFloat(x.getType()) ? x.apply<NegFOp>() : 0 - x;
}
Scalar operator+(Scalar x, Scalar y) {
  return applyByType<AddFOp, AddIOp>(x, y);
}
Scalar operator-(Scalar x, Scalar y) {
  return applyByType<SubFOp, SubIOp>(x, y);
}
Scalar operator*(Scalar x, Scalar y) {
  return applyByType<MulFOp, MulIOp>(x, y);
}

Scalar operator/(Scalar x, Scalar y) {
  Scalar::unify(x, y);
  Scalar quotient = applyByType<DivFOp, DivSIOp, DivUIOp>(
      x, isFloat(y.getType()) ? y : getSafeDivisor(y));
  return isSigned(y.getType()) ? select(y == -1, -x, quotient) : quotient;
}

Scalar operator%(Scalar x, Scalar y) {
  Scalar::unify(x, y);
  return applyByType<RemFOp, RemSIOp, RemUIOp>(
      x, isFloat(y.getType()) ? y : getSafeDivisor(y));
}

Scalar operator&(Scalar x, Scalar y) { return x.apply<AndIOp>(y); }
Scalar operator|(Scalar x, Scalar y) { return x.apply<OrIOp>(y); }
Scalar operator^(Scalar x, Scalar y) { return x.apply<XOrIOp>(y); }

Scalar operator<<(Scalar x, int bits) { return x.apply<ShLIOp>(bits); }
Scalar operator>>(Scalar x, int bits) {
  return isSigned(x.getType()) ? x.apply<ShRSIOp>(bits)
                               : x.apply<ShRUIOp>(bits);
}

Scalar operator==(Scalar x, Scalar y) {
  return compare(x, y, CmpFPredicate::OEQ, CmpIPredicate::eq,
                 CmpIPredicate::eq);
}
Scalar operator!=(Scalar x, Scalar y) {
  return compare(x, y, CmpFPredicate::UNE, CmpIPredicate::ne,
                 CmpIPredicate::ne);
}
Scalar operator<(Scalar x, Scalar y) {
  return compare(x, y, CmpFPredicate::OLT, CmpIPredicate::slt,
                 CmpIPredicate::ult);
}
Scalar operator<=(Scalar x, Scalar y) {
  return compare(x, y, CmpFPredicate::OLE, CmpIPredicate::sle,
                 CmpIPredicate::ule);
}
Scalar operator>(Scalar x, Scalar y) { return y < x; }
Scalar operator>=(Scalar x, Scalar y) { return y <= x; }

Scalar select(Scalar condition, Scalar x, Scalar y) {
  Scalar::unify(x, y);
  ImplicitLocOpBuilder &b = condition.getBuilder();
  return {b,
          SelectOp::create(b, condition.getCondition(), x.getStored(),
                           y.getStored()),
          x.getType()};
}

Scalar guard(Scalar holds, Scalar x, Scalar fallback, nn::Fault fault) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  Value value = x.getStored();
  return {b,
          nn::GuardOp::create(b, value.getType(), holds.getCondition(), value,
                              x.adopt(fallback).getStored(), fault),
          x.getType()};
}

Scalar maximum(Scalar x, Scalar y) {
  return applyByType<MaximumFOp, MaxSIOp, MaxUIOp>(x, y);
}

Scalar minimum(Scalar x, Scalar y) {
  return applyByType<MinimumFOp, MinSIOp, MinUIOp>(x, y);
}

Scalar abs(Scalar x) {
  if (isFloat(x.getType()))
    return x.apply<math::AbsFOp>();
  return isSigned(x.getType()) ? maximum(x, -x) : x;
}

Scalar isNan(Scalar x) {
  return compare(x, x, CmpFPredicate::UNO, CmpIPredicate::ne,
                 CmpIPredicate::ne);
}

Scalar power(Scalar x, double exponent) {
  constexpr double maxExpanded = 63;
  if (exponent == 0.5)
    return sqrt(x);
  if (exponent == -0.5)
    return 1 / sqrt(x);
  if (std::abs(exponent) > maxExpanded || exponent != std::floor(exponent))
    return x.apply<math::PowFOp>(exponent);
  if (exponent < 0)
    return x.getType() == DataType::Float64 ? 1 / power(x, -exponent)
                                            : power(1 / x, -exponent);
  if (exponent <= 1)
    return exponent == 1 ? x : x.adopt(1);
  Scalar root = power(x, std::floor(exponent / 2));
  return std::fmod(exponent, 2) == 0 ? root * root : root * root * x;
}

} // namespace pq::importer
