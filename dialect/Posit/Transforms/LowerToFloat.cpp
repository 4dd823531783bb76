//===- LowerToFloat.cpp - The soft lowering of posit ops ------------------===//

#include "dialect/Posit/Codecs/RoundToOdd.h"
#include "dialect/Posit/IR/Folding.h"
#include "dialect/Posit/IR/PositOps.h"
#include "dialect/Posit/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace pq::posit {
#define GEN_PASS_DEF_LOWERTOFLOAT
#include "dialect/Posit/Transforms/Passes.h.inc"
} // namespace pq::posit

using namespace mlir;
using namespace pq;
using namespace pq::posit;

/// Up to this width, no elementary function comes near enough to a rounding
/// boundary for the error of a math library to matter, but for the limits that
/// `lowerElementary` keeps away from.
static constexpr unsigned maxElementaryWidth = 16;

namespace {
/// Lowers one op, whose last operand has the posit type, if any has.
class SoftLowering {
public:
  explicit SoftLowering(Operation *op)
      : op(op), b(op->getLoc(), op), type(op->getResultTypes().front()) {
    PositType posit = getPositElementType(op->getOperands().back().getType());
    format = (posit ? posit : getPositElementType(type)).getFormat();
  }

  Value lower();

private:
  Lanes decode(unsigned operand, Type floatType);
  Value encode(Lanes values, RoundingModeAttr rounding = {});
  Lanes getCodes(unsigned operand);
  Value fromCodes(Lanes codes) { return BitcastOp::create(b, type, codes); }

  Type getExactFloat();
  Type findFloat(int precision);
  int getPrecision() const {
    return std::max(static_cast<int>(format.width - format.es) - 2, 1);
  }
  /// A quotient, a root, or a sum of operands far apart, lies too far from
  /// every rounding boundary for a float of this precision to reach one.
  int getSafePrecision() const { return (2 * getPrecision()) + 4; }

  Value lowerSum();
  Value lowerBinary(int precision, Lanes (Lanes::*plain)(Lanes::Operand) const,
                    Lanes (*toOdd)(Lanes, Lanes));
  Value lowerSqrt();
  Value lowerFma();
  Value lowerElementary();
  template <typename CastOp>
  Value lowerFromInteger(RoundingModeAttr rounding);
  template <typename CastOp>
  Value lowerToInteger();
  template <typename MathOp>
  Value lowerExact() {
    return encode(decode(0, getExactFloat()).apply<MathOp>());
  }

  Operation *op;
  ImplicitLocOpBuilder b;
  Type type;
  PositFormat format;
};
} // namespace

Lanes SoftLowering::decode(unsigned operand, Type floatType) {
  Value posits = op->getOperand(operand);
  return {b, ToFloatOp::create(b, withElementType(posits.getType(), floatType),
                               posits)};
}

Value SoftLowering::encode(Lanes values, RoundingModeAttr rounding) {
  return FromFloatOp::create(b, type, values, /*flush=*/false, rounding);
}

Lanes SoftLowering::getCodes(unsigned operand) {
  Value posits = op->getOperand(operand);
  Type codeType = b.getIntegerType(format.width);
  return {b, BitcastOp::create(b, withElementType(posits.getType(), codeType),
                               posits)};
}

Type SoftLowering::getExactFloat() {
  return holdsExactly(b.getF32Type(), format) ? b.getF32Type() : b.getF64Type();
}

/// The narrowest float of that precision in which every product is normal.
Type SoftLowering::findFloat(int precision) {
  for (FloatType candidate : {b.getF32Type(), b.getF64Type()})
    if (std::cmp_less_equal(precision, candidate.getFPMantissaWidth()) &&
        -2 * format.maxExponent() >=
            APFloat::semanticsMinExponent(candidate.getFloatSemantics()))
      return candidate;
  return {};
}

Value SoftLowering::lowerBinary(int precision,
                                Lanes (Lanes::*plain)(Lanes::Operand) const,
                                Lanes (*toOdd)(Lanes, Lanes)) {
  Type enough = findFloat(precision);
  Lanes lhs = decode(0, enough ? enough : b.getF64Type());
  Lanes rhs = decode(1, lhs.getElementType());
  return encode(enough ? (lhs.*plain)(rhs) : toOdd(lhs, rhs));
}

Value SoftLowering::lowerSum() {
  // Truncation must see the smallest operand: 1 - minpos is below 1.
  int precision = (2 * format.maxExponent()) + 1;
  if (format.rounding == Rounding::Nearest)
    precision = std::min(precision, getSafePrecision());
  if (isa<AddOp>(op))
    return lowerBinary(precision, &Lanes::operator+, addToOdd);
  return lowerBinary(precision, &Lanes::operator-, [](Lanes lhs, Lanes rhs) {
    return addToOdd(lhs, rhs.apply<arith::NegFOp>());
  });
}

Value SoftLowering::lowerSqrt() {
  if (Type enough = findFloat(getSafePrecision()))
    return encode(decode(0, enough).apply<math::SqrtOp>());
  return encode(sqrtToOdd(decode(0, b.getF64Type())));
}

Value SoftLowering::lowerFma() {
  Type exact = findFloat((4 * format.maxExponent()) + 1);
  Lanes lhs = decode(0, exact ? exact : b.getF64Type());
  Lanes rhs = decode(1, lhs.getElementType());
  Lanes addend = decode(2, lhs.getElementType());
  return encode(exact ? (lhs * rhs) + addend
                      : multiplyAddToOdd(lhs, rhs, addend));
}

static Lanes clampMagnitude(Lanes x, double limit) {
  Lanes below = x.unless(x > limit, limit);
  return below.unless(x < -limit, -limit);
}

/// Toward 0 and infinity a function nears 0, 1 or its operand, and f64 would
/// lose on which side it lies. The operand is moved to where f64 still tells,
/// and the result rounds to the same posit.
Value SoftLowering::lowerElementary() {
  constexpr double tiny = 0x1p-18;
  Lanes x = decode(0, b.getF64Type());
  auto awayFromZero = [&] {
    Lanes moved = x;
    for (double bound : {tiny, -tiny}) {
      Lanes ratio = x * (1 / bound);
      Lanes isPositive = ratio > 0;
      moved = moved.unless(isPositive & (ratio < 1), bound);
    }
    return moved;
  };
  auto belowOperand = [&](Lanes result) {
    Lanes shrunk = x * (1 - (tiny * tiny));
    return result.unless(x.abs() < tiny, shrunk);
  };
  if (isa<ExpOp>(op))
    return encode(clampMagnitude(awayFromZero(), 100).apply<math::ExpOp>());
  if (isa<CosOp>(op))
    return encode(awayFromZero().apply<math::CosOp>());
  if (isa<SinOp>(op))
    return encode(belowOperand(x.apply<math::SinOp>()));
  if (isa<TanhOp>(op))
    return encode(belowOperand(clampMagnitude(x, 8).apply<math::TanhOp>()));
  if (isa<ErfOp>(op))
    return encode(clampMagnitude(x, 4).apply<math::ErfOp>());
  return encode(x.apply<math::LogOp>());
}

static int64_t getTopBit(unsigned width) {
  return APInt::getSignMask(width).getSExtValue();
}

template <typename CastOp>
Value SoftLowering::lowerFromInteger(RoundingModeAttr rounding) {
  Lanes integers(b, op->getOperand(0));
  unsigned width = integers.getElementType().getIntOrFloatBitWidth();
  auto toFloat = [&](Lanes part) {
    Type floats = withElementType(part.getType(), b.getF64Type());
    return Lanes(b, CastOp::create(b, floats, Value(part)));
  };
  Lanes values = [&] {
    if (width == 32)
      return toFloat(integers);
    Lanes low = integers & int64_t{UINT32_MAX};
    Lanes high = toFloat(integers - low);
    return addToOdd(high, toFloat(low));
  }();
  return encode(values.unless(integers.equals(getTopBit(width)), std::nan("")),
                rounding);
}

template <typename CastOp>
Value SoftLowering::lowerToInteger() {
  constexpr bool isSigned = std::is_same_v<CastOp, arith::FPToSIOp>;
  unsigned width = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  double limit = std::ldexp(isSigned ? 0.5 : 1.0, static_cast<int>(width));
  Lanes rounded = decode(0, getExactFloat()).apply<math::RoundEvenOp>();
  Lanes isLowEnough = rounded < limit;
  Lanes fits = isLowEnough & (rounded > (isSigned ? -limit : -1.0));
  Lanes integers(b, CastOp::create(b, type, Value(rounded)));
  return integers.like(getTopBit(width)).unless(fits, integers);
}

Value SoftLowering::lower() {
  return TypeSwitch<Operation *, Value>(op)
      .Case<AddOp, SubOp>([&](auto) { return lowerSum(); })
      .Case([&](MulOp) {
        return lowerBinary(2 * getPrecision(), &Lanes::operator*,
                           multiplyToOdd);
      })
      .Case([&](DivOp) {
        return lowerBinary(getSafePrecision(), &Lanes::operator/, divideToOdd);
      })
      .Case([&](SqrtOp) { return lowerSqrt(); })
      .Case([&](FmaOp) { return lowerFma(); })
      .Case([&](FloorOp) { return lowerExact<math::FloorOp>(); })
      .Case([&](CeilOp) { return lowerExact<math::CeilOp>(); })
      .Case([&](RoundEvenOp) { return lowerExact<math::RoundEvenOp>(); })
      .Case([&](NegOp) {
        Lanes codes = getCodes(0);
        return fromCodes(codes.like(0) - codes);
      })
      .Case([&](AbsOp) { return fromCodes(getCodes(0).abs()); })
      .Case<MinOp, MaxOp>([&](auto) {
        Lanes lhs = getCodes(0);
        Lanes rhs = getCodes(1);
        return fromCodes(isa<MinOp>(op) ? lhs.min(rhs) : lhs.max(rhs));
      })
      .Case([&](CompareOp compare) {
        Lanes lhs = getCodes(0);
        return arith::CmpIOp::create(b, compare.getCodePredicate(), lhs,
                                     getCodes(1));
      })
      .Case([&](SelectOp select) {
        return arith::SelectOp::create(b, select.getCondition(),
                                       select.getTrueValue(),
                                       select.getFalseValue());
      })
      .Case([&](ConvertOp cast) {
        return encode(decode(0, getExactFloat()), cast.getRoundingAttr());
      })
      .Case([&](FromSignedOp cast) {
        return lowerFromInteger<arith::SIToFPOp>(cast.getRoundingAttr());
      })
      .Case([&](FromUnsignedOp cast) {
        return lowerFromInteger<arith::UIToFPOp>(cast.getRoundingAttr());
      })
      .Case([&](ToSignedOp) { return lowerToInteger<arith::FPToSIOp>(); })
      .Case([&](ToUnsignedOp) { return lowerToInteger<arith::FPToUIOp>(); })
      .Default([&](Operation *) { return lowerElementary(); });
}

static bool hasSoftLowering(Operation *op) {
  if (isa<ExpOp, LogOp, TanhOp, ErfOp, SinOp, CosOp>(op))
    return getPositElementType(op->getResultTypes().front()).getWidth() <=
           maxElementaryWidth;
  return isa<AddOp, SubOp, MulOp, DivOp, SqrtOp, FmaOp, FloorOp, CeilOp,
             RoundEvenOp, NegOp, AbsOp, MinOp, MaxOp, CompareOp, SelectOp,
             ConvertOp, FromSignedOp, FromUnsignedOp, ToSignedOp, ToUnsignedOp>(
      op);
}

namespace {
struct LowerToFloatPass : posit::impl::LowerToFloatBase<LowerToFloatPass> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      if (!hasSoftLowering(op))
        return;
      if (!hasStaticShapes(op)) {
        op->emitOpError("needs static shapes for the soft lowering");
        return signalPassFailure();
      }
      op->getResult(0).replaceAllUsesWith(SoftLowering(op).lower());
      op->erase();
    });
  }
};
} // namespace
