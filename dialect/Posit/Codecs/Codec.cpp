//===- Codec.cpp - Branch-free code for posit conversions -----------------===//
//
// Let `distance` be how many codes a magnitude lies from 0 or from NaR,
// whichever is nearer. Its leading bit ends the regime, and the exponent and
// fraction follow, so converting it to a float lines all three up:
//
//   bits(value) = bits(1) +- ((bits(code of 1) - bits(distance)) << es)
//
// with plus for values above 1. That needs no table, no count of leading zeros
// and no variable shift. Encoding runs it backward, and rounding the distance
// to an integer is rounding the posit's bit string.
//
// With es = 0 the part below 1 is a straight line. Each part is then computed
// from an argument that is clamped to it, and no comparison has to choose.
//
//===----------------------------------------------------------------------===//

#include "dialect/Posit/Codecs/Codec.h"

#include <cmath>

using namespace mlir;
using namespace pq;

bool posit::isConvertedInDoubles(PositFormat format) {
  // Beyond these, f32 lacks the guard bits or the range.
  return format.width > 22 || format.maxExponent() > 125;
}

namespace {
/// The IEEE format in which a conversion works.
struct Workspace {
  Workspace(Type like, PositFormat format, bool needsDouble) {
    wide = needsDouble || posit::isConvertedInDoubles(format);
    Builder b(like.getContext());
    floatType = wide ? Type(b.getF64Type()) : b.getF32Type();
    bitsType = b.getIntegerType(wide ? 64 : 32);
    fractionBits = wide ? 52 : 23;
    bias = wide ? 1023 : 127;
  }

  int64_t powerOfTwo(int64_t exponent) const {
    return (bias + exponent) << fractionBits;
  }
  int64_t infinity() const { return powerOfTwo(bias + 1); }
  int64_t magnitudeMask() const { return wide ? INT64_MAX : INT32_MAX; }

  bool wide;
  Type floatType;
  Type bitsType;
  int fractionBits;
  int64_t bias;
};
} // namespace

static int64_t getCodeOfOne(PositFormat format) {
  return int64_t{1} << (format.width - 2);
}

/// Narrower formats lack the room that NaR takes below.
static bool hasStraightPart(PositFormat format) {
  return format.es == 0 && format.width >= 5 &&
         !posit::isConvertedInDoubles(format);
}

/// Multiplies the part up to 1 by the part from 1 on.
static Lanes decodeByParts(Lanes codes, PositFormat format) {
  Workspace work(codes.getType(), format, /*needsDouble=*/false);
  auto one = static_cast<double>(getCodeOfOne(format));
  Lanes code = codes.to(work.bitsType).to(work.floatType);
  Lanes distance = (code.like(2 * one) - code.abs()).min(one);
  Lanes logarithm = distance.bitcast(work.bitsType);
  Lanes factor = logarithm.like(2 * work.powerOfTwo(0)) - logarithm;
  Lanes value = code.max(-one).min(one) * factor.bitcast(work.floatType);
  // NaR has overflowed, and this makes NaN of it.
  return value.fma(0.0, value);
}

static Lanes decodeExactly(Lanes codes, PositFormat format) {
  if (hasStraightPart(format))
    return decodeByParts(codes, format);
  Workspace work(codes.getType(), format, /*needsDouble=*/false);
  int64_t one = getCodeOfOne(format);
  Lanes code = codes.to(IntegerType::get(work.bitsType.getContext(), 32));
  Lanes magnitude = code.abs();
  Lanes distance = magnitude.unsignedMin(code.like(2 * one) - magnitude);

  Lanes logarithm = distance.to(work.floatType).bitcast(work.bitsType);
  logarithm = logarithm - work.powerOfTwo(format.width - 2);
  if (format.es != 0)
    logarithm = logarithm << static_cast<int>(format.es);
  Lanes belowOne = logarithm + work.powerOfTwo(0);
  Lanes aboveOne = logarithm.like(work.powerOfTwo(0)) - logarithm;
  Lanes bits = belowOne.unless(magnitude > one, aboveOne);

  // Sign-extended, the code of zero is already 0.0 and NaR is already a NaN.
  Lanes extended = code.to(work.bitsType);
  bits = bits | (extended & ~work.magnitudeMask());
  return bits.unless(distance.equals(0), extended).bitcast(work.floatType);
}

Lanes posit::decodeToFloat(Lanes codes, PositFormat format, Type floatType) {
  return decodeExactly(codes, format).to(floatType);
}

Lanes posit::decodeToFixed(Lanes codes, PositFormat format, Type integerType) {
  Lanes real = codes.unless(codes.equals(2 * getCodeOfOne(format)), 0);
  Lanes value = decodeExactly(real, format);
  if (format.maxExponent() > 63)
    value = value.to(Float64Type::get(integerType.getContext()));
  return (value * std::ldexp(1.0, format.maxExponent())).to(integerType);
}

/// Rounds `distance` to an integer, which lands in the result's low bits.
static Lanes roundDistance(Lanes distance, Lanes isBelowOne, Rounding rounding,
                           const Workspace &work) {
  double shifter = std::ldexp(1.0, work.fractionBits);
  Lanes shifted = distance + shifter;
  Lanes nearest = shifted.bitcast(work.bitsType);
  if (rounding == Rounding::Nearest)
    return nearest;
  Lanes rounded = shifted - shifter;
  Lanes floor = nearest + (rounded > distance).to(work.bitsType);
  Lanes ceiling = nearest - (rounded < distance).to(work.bitsType);
  return ceiling.unless(isBelowOne, floor);
}

/// Adds the codes up to 1 to the codes from 1 on, to nearest and with a flush.
/// One of the two is whole, so the sum is rounded once.
static Lanes encodeByParts(Lanes values, PositFormat format) {
  Workspace work(values.getType(), format, /*needsDouble=*/false);
  auto one = static_cast<double>(getCodeOfOne(format));
  Lanes bits = values.bitcast(work.bitsType);
  Lanes magnitude = bits & work.magnitudeMask();
  Lanes lower = magnitude.min(work.powerOfTwo(0)).bitcast(work.floatType);

  // Doubling carries infinity and NaN into the sign bit, and so past both
  // bounds. Their distance from NaR then rounds to 0.
  Lanes doubled = magnitude + (int64_t{1} << work.fractionBits);
  Lanes upper = doubled.min(work.powerOfTwo(format.maxExponent() + 1))
                    .unsignedMax(work.powerOfTwo(1));
  auto pivot = static_cast<int32_t>(work.powerOfTwo(1) +
                                    work.powerOfTwo(format.width - 2));
  Lanes distance = (upper.like(pivot) - upper).bitcast(work.floatType);

  // Beside this, a whole number of either sign lies in the low bits.
  constexpr double shifter = 0x1.8p23;
  Lanes code = lower.fma(one, distance.like(shifter + one) - distance);
  Lanes negated = code.like(2 * shifter) - code;
  return code.unless(bits < 0, negated)
      .bitcast(work.bitsType)
      .to(IntegerType::get(work.bitsType.getContext(), format.width));
}

Lanes posit::encodeFromFloat(Lanes values, PositFormat format, bool flush) {
  if (hasStraightPart(format) && values.getElementType().isF32() && flush &&
      format.rounding == Rounding::Nearest)
    return encodeByParts(values, format);
  Workspace work(values.getType(), format, values.getElementType().isF64());
  int maxExponent = format.maxExponent();
  Lanes bits = values.to(work.floatType).bitcast(work.bitsType);
  Lanes magnitude = bits & work.magnitudeMask();

  // With es = 0, half of minpos is where the distance itself rounds to 0.
  bool flushesItself =
      flush && format.es == 0 && format.rounding == Rounding::Nearest;
  Lanes clamped = magnitude.min(work.powerOfTwo(maxExponent));
  if (!flushesItself)
    clamped = clamped.max(work.powerOfTwo(-maxExponent));
  Lanes logarithm = clamped - work.powerOfTwo(0);
  Lanes isBelowOne = logarithm < 0;
  Lanes span = logarithm.abs();
  if (format.es != 0) {
    // The bits that the shift drops stick to the lowest one that stays.
    int dropped = (1 << format.es) - 1;
    span = (((span & dropped) + dropped) | span) >> static_cast<int>(format.es);
  }
  Lanes distance = span.like(work.powerOfTwo(format.width - 2)) - span;
  Lanes steps = roundDistance(distance.bitcast(work.floatType), isBelowOne,
                              format.rounding, work);

  int64_t nar = 2 * getCodeOfOne(format);
  Lanes code = (steps.like(nar) - steps).unless(isBelowOne, steps);
  Lanes negated = code.like(0) - code;
  code = code.unless(bits < 0, negated);
  if (!flushesItself) {
    int64_t largestZero = flush ? work.powerOfTwo(-maxExponent - 1) : 0;
    code = code.unless(magnitude < largestZero + 1, 0);
  }
  code = code.unless(magnitude > work.infinity() - 1, nar);
  return code.to(IntegerType::get(work.bitsType.getContext(), format.width));
}
