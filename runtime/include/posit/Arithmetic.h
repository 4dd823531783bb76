//===- Arithmetic.h - Correctly rounded posit arithmetic ------------------===//

#ifndef PQ_RUNTIME_POSIT_ARITHMETIC_H
#define PQ_RUNTIME_POSIT_ARITHMETIC_H

#include "posit/Encoding.h"

namespace pq {

constexpr uint32_t positNeg(PositFormat format, uint32_t a) {
  return (0 - a) & codeMask(format);
}

constexpr uint32_t positAbs(PositFormat format, uint32_t a) {
  return (signExtendCode(format, a) < 0 ? 0 - a : a) & codeMask(format);
}

/// -1, 0 or 1. NaR equals itself and is below every real.
constexpr int positCompare(PositFormat format, uint32_t a, uint32_t b) {
  const int32_t left = signExtendCode(format, a);
  const int32_t right = signExtendCode(format, b);
  return static_cast<int>(left > right) - static_cast<int>(left < right);
}

/// Follows `positCompare`, and so passes NaR on.
constexpr uint32_t positMin(PositFormat format, uint32_t a, uint32_t b) {
  return (positCompare(format, a, b) < 0 ? a : b) & codeMask(format);
}

/// Follows `positCompare`, and so prefers a real to NaR.
constexpr uint32_t positMax(PositFormat format, uint32_t a, uint32_t b) {
  return (positCompare(format, a, b) > 0 ? a : b) & codeMask(format);
}

constexpr uint32_t positAdd(PositFormat format, uint32_t a, uint32_t b) {
  if (isNaR(format, a) || isNaR(format, b))
    return narCode(format);
  if (isZero(format, a) || isZero(format, b) || isZero(format, a + b))
    return (a + b) & codeMask(format);
  const bool aIsLarger = positAbs(format, a) > positAbs(format, b);
  const Unpacked large = unpackPosit(format, aIsLarger ? a : b);
  const Unpacked small = unpackPosit(format, aIsLarger ? b : a);
  // Beyond this gap only the sign of the small operand affects the rounding,
  // and up to it the sum is exact.
  constexpr int widestGap = 33;
  const int gap = large.scale - small.scale;
  const uint64_t addend =
      small.significand >> 1 >> (gap < widestGap ? gap : widestGap);
  const uint64_t sum = (large.significand >> 1) +
                       (large.negative == small.negative ? addend : 0 - addend);
  return roundToPosit(format, normalize(large.negative, sum, large.scale - 62));
}

constexpr uint32_t positSub(PositFormat format, uint32_t a, uint32_t b) {
  return positAdd(format, a, positNeg(format, b));
}

/// The exact product of two unpacked posits.
constexpr Unpacked multiplyUnpacked(Unpacked a, Unpacked b) {
  return normalize(a.negative != b.negative,
                   (a.significand >> 32) * (b.significand >> 32),
                   a.scale + b.scale - 62);
}

constexpr uint32_t positMul(PositFormat format, uint32_t a, uint32_t b) {
  if (isNaR(format, a) || isNaR(format, b))
    return narCode(format);
  if (isZero(format, a) || isZero(format, b))
    return 0;
  return roundToPosit(
      format, multiplyUnpacked(unpackPosit(format, a), unpackPosit(format, b)));
}

/// A zero divisor gives NaR.
constexpr uint32_t positDiv(PositFormat format, uint32_t a, uint32_t b) {
  if (isNaR(format, a) || isNaR(format, b) || isZero(format, b))
    return narCode(format);
  if (isZero(format, a))
    return 0;
  const Unpacked x = unpackPosit(format, a);
  const Unpacked y = unpackPosit(format, b);
  // Long division, since a 64-bit `/` is a library call on 32-bit cores.
  auto remainder = static_cast<uint32_t>(x.significand >> 33);
  const auto divisor = static_cast<uint32_t>(y.significand >> 33);
  uint32_t quotient = 0;
  for (unsigned bit = 0; bit < format.width; ++bit) {
    const bool fits = remainder >= divisor;
    quotient = quotient << 1 | static_cast<uint32_t>(fits);
    remainder = (fits ? remainder - divisor : remainder) << 1;
  }
  Unpacked result =
      normalize(x.negative != y.negative, quotient,
                x.scale - y.scale + 1 - static_cast<int>(format.width));
  result.significand |= static_cast<uint64_t>(remainder != 0);
  return roundToPosit(format, result);
}

/// The root of an unpacked posit's magnitude; its lowest bit says if inexact.
constexpr Unpacked sqrtUnpacked(Unpacked value) {
  uint64_t remainder = value.significand >> (1 - (value.scale & 1));
  uint64_t root = 0;
  for (uint64_t bit = uint64_t{1} << 62; bit != 0; bit >>= 2) {
    const uint64_t trial = root + bit;
    root >>= 1;
    if (remainder >= trial) {
      remainder -= trial;
      root += bit;
    }
  }
  return {false, value.scale >> 1,
          root << 32 | static_cast<uint64_t>(remainder != 0)};
}

/// A negative operand gives NaR.
constexpr uint32_t positSqrt(PositFormat format, uint32_t a) {
  if (signExtendCode(format, a) < 0)
    return narCode(format);
  if (isZero(format, a))
    return 0;
  return roundToPosit(format, sqrtUnpacked(unpackPosit(format, a)));
}

enum class IntegerRounding : unsigned char { Down, Up, NearestEven };

/// The result is exact: the integers on both sides of a posit are posits.
constexpr uint32_t positRoundToInteger(PositFormat format, uint32_t a,
                                       IntegerRounding direction) {
  if (isZero(format, a) || isNaR(format, a))
    return a & codeMask(format);
  const Unpacked value = unpackPosit(format, a);
  if (value.scale >= 31)
    return a & codeMask(format);
  const int shift = 63 - value.scale;
  uint64_t magnitude = 0;
  if (direction == IntegerRounding::NearestEven)
    magnitude = shiftRightToEven(value.significand, shift);
  else if (value.negative == (direction == IntegerRounding::Down))
    magnitude = shift < 64 ? ((value.significand - 1) >> shift) + 1 : 1;
  else if (shift < 64)
    magnitude = value.significand >> shift;
  if (magnitude == 0)
    return 0;
  return roundToPosit(format, normalize(value.negative, magnitude, 0));
}

constexpr uint32_t positFloor(PositFormat format, uint32_t a) {
  return positRoundToInteger(format, a, IntegerRounding::Down);
}

constexpr uint32_t positCeil(PositFormat format, uint32_t a) {
  return positRoundToInteger(format, a, IntegerRounding::Up);
}

constexpr uint32_t positRoundEven(PositFormat format, uint32_t a) {
  return positRoundToInteger(format, a, IntegerRounding::NearestEven);
}

} // namespace pq

#endif // PQ_RUNTIME_POSIT_ARITHMETIC_H
