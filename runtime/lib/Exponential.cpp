//===- Exponential.cpp - exp, log, and the functions built on them --------===//

#include "Wide.h"
#include "posit/Arithmetic.h"
#include "posit/Elementary.h"

namespace pq {

using namespace runtime;

namespace {

constexpr Wide one = widen(1);
constexpr Wide ln2{false, -1, 0xb17217f7d1cf79ab, 0xc9e3b39803f2f6af};
constexpr Wide log2OfE{false, 0, 0xb8aa3b295c17f0bb, 0xbe87fed0691d3e88};
constexpr Wide twoOverRootPi{false, 0, 0x906eba8214db688d, 0x71d48a7f6bfec344};

/// A power of two beyond maxpos in every format.
constexpr int saturatingScale = 256;

Wide exponential(const Wide &x) {
  if (x.isZero())
    return widen(1);
  if (x.scale >= 8)
    return timesPowerOfTwo(one,
                           x.negative ? -saturatingScale : saturatingScale);
  const Wide octaves = x * log2OfE;
  const auto count =
      static_cast<int>(shiftRightToEven(octaves.high, 63 - octaves.scale));
  const int exponent = x.negative ? -count : count;
  const Wide reduced = x - (widen(exponent) * ln2);
  Wide term = widen(1);
  Wide sum = widen(1);
  for (int k = 1; !isNegligible(term, sum); ++k) {
    term = term * reduced / k;
    sum = sum + term;
  }
  return timesPowerOfTwo(sum, exponent);
}

/// The logarithm of the magnitude, by log m = 2 atanh((m - 1) / (m + 1)).
Wide logarithm(Unpacked x) {
  // With m in [0.75, 1.5), nothing cancels for an x near 1.
  const int exponent = x.scale + static_cast<int>(x.significand >> 62 & 1);
  const Wide m = widen({false, x.scale - exponent, x.significand});
  Wide power = (m - one) / (m + one);
  const Wide square = power * power;
  Wide sum = widen(0);
  for (int k = 1;; k += 2) {
    sum = sum + (power / k);
    power = power * square;
    if (isNegligible(power, sum))
      return (widen(exponent) * ln2) + timesPowerOfTwo(sum, 1);
  }
}

Unpacked unitWithSignOf(Unpacked x) { return normalize(x.negative, 1, 0); }

/// The value is an odd integer times 2 to this power.
int lowestBitExponent(Unpacked x) {
  return x.scale - 63 + __builtin_ctzll(x.significand);
}

/// Replaces x, which is positive and not 1, by x^y. Succeeds whenever that is
/// a posit or a midpoint, where no approximation could decide the rounding.
bool raiseExactly(Unpacked &x, Unpacked y) {
  for (; lowestBitExponent(y) < 0; ++y.scale) {
    x = sqrtUnpacked(x);
    if ((x.significand & 1) != 0)
      return false;
  }
  // Higher powers are out of range, or have too many bits.
  if (y.scale >= 8)
    return false;
  const auto count = static_cast<int>(y.significand >> (63 - y.scale));
  const uint64_t odd = x.significand >> __builtin_ctzll(x.significand);
  if (y.negative && odd != 1)
    return false;
  uint64_t power = 1;
  for (int i = 0; i < count; ++i) {
    power *= odd;
    if (power >> 32 != 0)
      return false;
  }
  x = normalize(false, power,
                lowestBitExponent(x) * (y.negative ? -count : count));
  return true;
}

uint32_t powerOfPositive(PositFormat format, uint32_t base, Unpacked y) {
  if (base == oneCode(format))
    return base;
  const Unpacked x = unpackPosit(format, base);
  if (Unpacked power = x; raiseExactly(power, y))
    return roundToPosit(format, power);
  return roundInexact(format, exponential(widen(y) * logarithm(x)));
}

} // namespace

uint32_t positExp(PositFormat format, uint32_t a) {
  if (isNaR(format, a))
    return narCode(format);
  if (isZero(format, a))
    return oneCode(format);
  return roundInexact(format, exponential(widen(unpackPosit(format, a))));
}

uint32_t positLog(PositFormat format, uint32_t a) {
  if (signExtendCode(format, a) <= 0)
    return narCode(format);
  if (positCompare(format, a, oneCode(format)) == 0)
    return 0;
  return roundInexact(format, logarithm(unpackPosit(format, a)));
}

uint32_t positTanh(PositFormat format, uint32_t a) {
  if (isZero(format, a) || isNaR(format, a))
    return a & codeMask(format);
  const Unpacked x = unpackPosit(format, a);
  if (x.scale < -16)
    return roundJustBelow(format, x);
  if (x.scale >= 4)
    return roundJustBelow(format, unitWithSignOf(x));
  const Wide growth = exponential(timesPowerOfTwo(widen(x), 1));
  return roundInexact(format, (growth - one) / (growth + one));
}

uint32_t positErf(PositFormat format, uint32_t a) {
  if (isZero(format, a) || isNaR(format, a))
    return a & codeMask(format);
  const Unpacked x = unpackPosit(format, a);
  const Wide square = widen(x) * widen(x);
  if (square.scale >= 5)
    return roundJustBelow(format, unitWithSignOf(x));
  // Unlike Taylor's, this series has terms of one sign, so nothing cancels.
  Wide term = widen(x);
  Wide sum = widen(x);
  for (int k = 3; !isNegligible(term, sum); k += 2) {
    term = timesPowerOfTwo(term * square, 1) / k;
    sum = sum + term;
  }
  return roundInexact(format, twoOverRootPi * exponential(-square) * sum);
}

uint32_t positPow(PositFormat format, uint32_t base, uint32_t exponent) {
  if (isNaR(format, base) || isNaR(format, exponent))
    return narCode(format);
  if (isZero(format, base))
    return signExtendCode(format, exponent) > 0 ? 0 : narCode(format);
  if (isZero(format, exponent))
    return oneCode(format);
  const Unpacked y = unpackPosit(format, exponent);
  const bool negativeBase = signExtendCode(format, base) < 0;
  if (negativeBase && lowestBitExponent(y) < 0)
    return narCode(format);
  const uint32_t magnitude = powerOfPositive(format, positAbs(format, base), y);
  const bool oddExponent = lowestBitExponent(y) == 0;
  return negativeBase && oddExponent ? positNeg(format, magnitude) : magnitude;
}

} // namespace pq
