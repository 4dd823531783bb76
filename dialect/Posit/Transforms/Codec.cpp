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
//===----------------------------------------------------------------------===//

#include "dialect/Posit/Transforms/Codec.h"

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

static Lanes decodeExactly(Lanes codes, PositFormat format) {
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

Lanes posit::encodeFromFloat(Lanes values, PositFormat format, bool flush) {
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
