//===- UsualReals.cpp - Short cuts for the usual reals on a scalar core ---===//

#include "codegen/Reals/UsualReals.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static bool isVector(Lanes value) { return isa<VectorType>(value.getType()); }

static Real choose(IrBuilder &b, Lanes condition, function_ref<Real()> then,
                   function_ref<Real()> otherwise) {
  auto open = [](Real real) { return LoopState{real.word, real.exponent}; };
  const LoopState chosen = branch(
      b, condition, [&] { return open(then()); },
      [&] { return open(otherwise()); });
  return {chosen[0], chosen[1]};
}

static Lanes isWithin(IrBuilder &b, Lanes value, int low, int high) {
  return isBelowUnsigned(b, value - low, high - low + 1);
}

/// So far within the range that no one operation leaves it.
static Lanes isModerate(IrBuilder &b, Lanes exponent) {
  return isWithin(b, exponent, -Real::maxExponent / 4,
                  Real::maxExponent / 4 - 1);
}

/// The top one of `bits` is set, and is worth 2^exponent.
static Real roundTop(Lanes sign, Lanes bits, Lanes exponent) {
  return {sign | (bits >> 2) | isNonZero(bits << 30), exponent};
}

static Real roundAny(Lanes sign, Lanes magnitude, Lanes unit) {
  auto [bits, distance] = shiftToTop(magnitude);
  return roundTop(sign, bits, unit + 31 - distance);
}

/// `large` has the greater exponent. A difference loses at most two bits,
/// unless the operands are near each other.
static Real addInOrder(IrBuilder &b, Real large, Real small) {
  Lanes distance = (large.exponent - small.exponent).min(31);
  Lanes addend = small.word << 1;
  Lanes aligned = addend >> distance;
  aligned = aligned | isNonZero(addend - (aligned << distance));
  Lanes own = large.word << 1;
  Lanes sign = large.getSignBit();
  auto roundNearTop = [&](Lanes bits, Lanes exponent) {
    return choose(
        b, bits < 0, [&] { return roundTop(sign, bits, exponent); },
        [&] { return roundTop(sign, bits + bits, exponent - 1); });
  };
  auto cancel = [&] {
    Lanes difference = own - aligned;
    Lanes flipped = exclusiveOr(b, sign, difference & Real::signBit);
    return roundAny(flipped, difference.abs(),
                    large.exponent - (Real::leadingBit + 1))
        .unless(difference.equals(0), 0);
  };
  auto subtract = [&] {
    return choose(
        b, distance > 1,
        [&] { return roundNearTop((own - aligned) << 1, large.exponent); },
        cancel);
  };
  return choose(b, exclusiveOr(b, large.word, small.word) < 0, subtract, [&] {
    return roundNearTop(own + aligned, large.exponent + 1);
  });
}

Real usual::addReals(IrBuilder &b, Real left, Real right) {
  auto general = [&] { return codegen::addReals(b, left, right); };
  if (isVector(left.word))
    return general();
  Lanes swaps = left.exponent < right.exponent;
  const Real large = left.unless(swaps, right);
  const Real small = right.unless(swaps, left);
  return choose(
      b, isModerate(b, large.exponent),
      [&] { return addInOrder(b, large, small); }, general);
}

Real usual::multiplyReals(IrBuilder &b, Real left, Real right) {
  auto general = [&] { return codegen::multiplyReals(b, left, right); };
  if (isVector(left.word))
    return general();
  auto multiply = [&] {
    Lanes product = extendUnsigned(b, left.word << 2, b.getI64Type());
    product = product * extendUnsigned(b, right.word << 2, b.getI64Type());
    Lanes bits = getHighWord(b, product);
    bits = bits | isNonZero(getLowWord(b, product));
    Lanes isHigh = bits >> 31;
    Lanes sign = exclusiveOr(b, left.word, right.word) & Real::signBit;
    return roundTop(sign, bits << (isHigh.like(1) - isHigh),
                    left.exponent + right.exponent + isHigh);
  };
  constexpr int half = Real::maxExponent / 4;
  Lanes both = (left.exponent + half) | (right.exponent + half);
  return choose(b, isBelowUnsigned(b, both, 2 * half), multiply, general);
}

/// Most are a ReLU's, whose second operand is zero.
Real usual::takeExtreme(IrBuilder &b, Real left, Real right, bool isMaximum) {
  auto general = [&] {
    return codegen::takeExtreme(b, left, right, isMaximum);
  };
  if (isVector(left.word) || !isMaximum)
    return general();
  Lanes isRelu = right.word.equals(0);
  return choose(
      b, isRelu & (left.exponent < Real::nanExponent),
      [&] { return left.unless(left.isNegative(), right); }, general);
}

Real usual::fromFixed(IrBuilder &b, Lanes count, Lanes unit) {
  auto general = [&] { return codegen::fromFixed(b, count, unit); };
  if (isVector(count) || !count.getType().isInteger(32))
    return general();
  Lanes isUsual = isModerate(b, unit);
  return choose(
      b, isUsual & (isNonZero(count) > 0),
      [&] {
        Lanes sign = count & Real::signBit;
        return roundAny(sign, negateWhere(count < 0, count), unit);
      },
      general);
}

static bool isF32(IeeeFormat format) {
  return format.fractionBits == ieeeF32.fractionBits;
}

Real usual::unpackIeee(IrBuilder &b, Lanes bits, IeeeFormat format) {
  auto general = [&] { return codegen::unpackIeee(b, bits, format); };
  if (isVector(bits) || !isF32(format))
    return general();
  Lanes biased = (bits << 1) >> (format.fractionBits + 1);
  return choose(
      b, isWithin(b, biased, 1, 2 * format.bias()),
      [&] {
        Lanes fraction =
            (bits << (32 - format.fractionBits)) >> (32 - Real::leadingBit);
        return Real{fraction | Real::leadingOne | (bits & Real::signBit),
                    biased - format.bias()};
      },
      general);
}

Lanes usual::packIeee(IrBuilder &b, Real real, IeeeFormat format) {
  if (isVector(real.word) || !isF32(format))
    return codegen::packIeee(b, real, format);
  // A carry of the rounding adds to the exponent, up to that of infinity.
  auto packNormal = [&]() -> LoopState {
    const int dropped = Real::leadingBit - format.fractionBits;
    Lanes significand = real.getSignificand();
    Lanes rounded = (significand + ((significand >> dropped) & 1) +
                     llvm::maxIntN(dropped)) >>
                    dropped;
    Lanes bits = (real.exponent + (format.bias() - 1)) << format.fractionBits;
    return {(bits + rounded) | real.getSignBit()};
  };
  auto packOther = [&] {
    return branch(
        b, real.isZero(), [&] { return LoopState{real.word}; },
        [&] { return LoopState{codegen::packIeee(b, real, format)}; });
  };
  return branch(b, isWithin(b, real.exponent, 1 - format.bias(), format.bias()),
                packNormal, packOther)
      .front();
}
