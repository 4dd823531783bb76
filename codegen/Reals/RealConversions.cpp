//===- RealConversions.cpp - Reals to and from bit patterns, in integers --===//

#include "codegen/Reals/RealConversions.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static int getWidth(IeeeFormat format) {
  return 1 + format.exponentBits + format.fractionBits;
}

static Type getWorkingType(IrBuilder &b, IeeeFormat format) {
  return b.getIntegerType(std::max(32, getWidth(format)));
}

static int64_t asSigned(uint64_t bits) { return static_cast<int64_t>(bits); }

Real codegen::unpackIeee(IrBuilder &b, Lanes bits, IeeeFormat format) {
  Type word = b.getI32Type();
  Lanes sign = (bits < 0).to(word) & Real::signBit;
  Lanes magnitude = extendUnsigned(b, bits & asSigned(format.signBit() - 1),
                                   getWorkingType(b, format));
  Lanes biased = (magnitude >> format.fractionBits).to(word).max(1);
  Lanes significand = magnitude - ((biased - 1).to(magnitude.getElementType())
                                   << format.fractionBits);
  Real real = roundToReal(b, sign, significand,
                          biased - (format.bias() + format.fractionBits));
  int64_t infinity = asSigned(format.infinity());
  real.exponent =
      real.exponent.unless(magnitude.equals(infinity), Real::infinityExponent)
          .unless(magnitude > infinity, Real::nanExponent);
  return real;
}

/// value / 2^distance, to nearest even. The value's two top bits are clear.
static Lanes shiftToEven(Lanes value, Lanes distance) {
  Lanes almostHalf = (value.like(1) << (distance - 1)) - 1;
  return (value + almostHalf + ((value >> distance) & 1)) >> distance;
}

/// `significand` has the working type, with its leading bit third from the top.
static Lanes packMagnitude(Lanes significand, Lanes exponent,
                           IeeeFormat format) {
  Type type = significand.getElementType();
  auto width = static_cast<int>(type.getIntOrFloatBitWidth());
  Lanes biased = exponent.min(format.bias() + 1) + format.bias();
  Lanes normal = biased.max(1);
  Lanes distance = normal - biased + (width - 3 - format.fractionBits);
  Lanes rounded = shiftToEven(significand, distance.min(width - 1).to(type));
  // The hidden bit, and any carry of the rounding, add to the exponent.
  Lanes bits = ((normal - 1).to(type) << format.fractionBits) + rounded;
  return bits.unsignedMin(asSigned(format.infinity()));
}

Lanes codegen::packIeee(IrBuilder &b, Real real, IeeeFormat format) {
  Type type = getWorkingType(b, format);
  auto width = static_cast<int>(type.getIntOrFloatBitWidth());
  Lanes significand = real.getSignificand().to(type) << (width - 32);
  Lanes bits = packMagnitude(significand, real.exponent, format);

  Lanes payload = (significand >> (width - 3 - format.fractionBits)) &
                  asSigned(format.hiddenBit() - 1);
  payload = payload.unless(payload.equals(0), asSigned(format.quietNaN()));
  bits = bits.unless(real.isNaN(), bits | payload);
  bits = bits | (real.isNegative().to(type) & asSigned(format.signBit()));
  return bits.to(b.getIntegerType(getWidth(format)));
}

Lanes codegen::roundToDouble(IrBuilder &b, Lanes magnitude, Lanes unit) {
  auto [bits, distance] = shiftToTop(magnitude);
  Lanes significand = bits >> 2;
  significand = significand | isNonZero(bits & 3);
  Lanes exponent = unit - getLowWord(b, distance) + 63;
  Lanes packed = packMagnitude(significand, exponent, ieeeF64);
  return packed.unless(magnitude.equals(0), 0);
}

Real codegen::decodePosit(IrBuilder &b, Lanes codes, PositFormat format) {
  auto es = static_cast<int>(format.es);
  Lanes body = codes.abs() << (33 - static_cast<int>(format.width));
  Lanes ones = shiftRightSigned(b, body, 31);
  Lanes run = shiftToTop(exclusiveOr(b, body, ones)).distance;
  Lanes regime = (run.like(0) - run).unless(body < 0, run - 1);
  Lanes tail = (body << 1) << run;

  Lanes exponent = regime << es;
  if (es != 0)
    exponent = exponent + (tail >> (32 - es));
  Lanes word = ((tail << es) >> (32 - Real::leadingBit)) | Real::leadingOne;
  Real real{word | (codes & Real::signBit), exponent};
  return real.unless(codes.equals(0), 0)
      .unless(codes.equals(llvm::minIntN(format.width)), double{NAN});
}

/// The code of a magnitude from minpos up to, but not including, maxpos.
static Lanes encodeInRange(IrBuilder &b, Lanes word, Lanes exponent,
                           PositFormat format) {
  auto es = static_cast<int>(format.es);
  auto width = static_cast<int>(format.width);
  Lanes tail = (word << (32 - Real::leadingBit)) >> es;
  if (es != 0)
    tail = tail | (exponent << (32 - es));

  // The bits that the regime leaves for the exponent and the fraction.
  Lanes regime = shiftRightSigned(b, exponent, es);
  Lanes room = exclusiveOr(b, regime, shiftRightSigned(b, regime, 31));
  room = room.like(width - 3) - room;
  Lanes step = room.like(1) << room;
  Lanes code = step.like(int64_t{1} << (width - 1)) - step - step;
  code = code.unless(regime < 0, step);
  code = code | ((tail >> 1) >> (room.like(31) - room));
  if (format.rounding == Rounding::Truncate)
    return code;
  Lanes dropped = tail << room;
  dropped = dropped | (code & 1);
  Lanes roundsUp = isBelowUnsigned(b, dropped.like(INT32_MIN), dropped);
  return code - roundsUp.to(b.getI32Type());
}

Lanes codegen::encodePosit(IrBuilder &b, Real real, PositFormat format,
                           bool flush) {
  int most = format.maxExponent();
  Lanes exponent = real.exponent;
  Lanes code =
      encodeInRange(b, real.word, clamp(exponent, -most, most - 1), format)
          .unless(exponent > most - 1, llvm::maxIntN(format.width))
          .unless(exponent < -most, 1);
  Lanes isZero = real.isZero();
  if (flush) {
    Lanes isPowerOfTwo = real.getSignificand().equals(Real::leadingOne);
    isZero = exponent + isPowerOfTwo.to(b.getI32Type()) < -most - 1;
  }
  return negateWhere(real.isNegative(), code)
      .unless(isZero, 0)
      .unless(real.isNotFinite(), llvm::minIntN(format.width));
}

/// With es = 0 the count is a line that grows steeper at each power of two.
static Lanes countAlongLines(Lanes magnitude, PositFormat format) {
  int most = format.maxExponent();
  Lanes count = magnitude;
  for (int binade = 0; binade < most; ++binade) {
    int64_t firstCode = (int64_t{2} << most) - (int64_t{1} << (most - binade));
    Lanes line = ((magnitude - firstCode).max(0) << ((2 * binade) + 1)) +
                 (int64_t{1} << (most + binade));
    count = count.unless(magnitude > firstCode, line);
  }
  return count;
}

Lanes codegen::countMinpos(IrBuilder &b, Lanes codes, PositFormat format,
                           Type integerType) {
  codes = codes.unless(codes.equals(llvm::minIntN(format.width)), 0);
  if (format.es == 0 && format.width <= 9) {
    codes = codes.to(b.getI16Type());
    Lanes count = countAlongLines(codes.abs(), format);
    return negateWhere(codes < 0, count).to(integerType);
  }
  Type type =
      b.getIntegerType(std::max(32U, integerType.getIntOrFloatBitWidth()));
  return toFixed(decodePosit(b, codes, format), -format.maxExponent(), type)
      .to(integerType);
}
