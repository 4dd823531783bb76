//===- Encoding.h - Posit codes, and the one definition of rounding -------===//

#ifndef PQ_RUNTIME_POSIT_ENCODING_H
#define PQ_RUNTIME_POSIT_ENCODING_H

#include "posit/Format.h"

#include <stdint.h>

// Throughout the library a format must be valid, bits of an operand above its
// width are ignored, and those of a result are zero.

namespace pq {

constexpr uint32_t codeMask(PositFormat format) {
  return ~uint32_t{0} >> (32 - format.width);
}

constexpr uint32_t narCode(PositFormat format) {
  return uint32_t{1} << (format.width - 1);
}

constexpr uint32_t maxposCode(PositFormat format) {
  return narCode(format) - 1;
}

constexpr uint32_t oneCode(PositFormat format) { return narCode(format) >> 1; }

constexpr bool isNaR(PositFormat format, uint32_t code) {
  return (code & codeMask(format)) == narCode(format);
}

constexpr bool isZero(PositFormat format, uint32_t code) {
  return (code & codeMask(format)) == 0;
}

/// Sign-extended codes order as their values do, with NaR lowest.
constexpr int32_t signExtendCode(PositFormat format, uint32_t code) {
  const unsigned unused = 32 - format.width;
  return static_cast<int32_t>(code << unused) >> unused;
}

/// A real other than zero: its magnitude is significand * 2^(scale - 63).
struct Unpacked {
  bool negative;
  int scale;
  /// The top bit is set. An inexact value is truncated and has a low bit set,
  /// below the 31 bits that rounding can keep or test.
  uint64_t significand;
};

/// The value of magnitude * 2^exponent, which must not be zero.
constexpr Unpacked normalize(bool negative, uint64_t magnitude, int exponent) {
  const int zeros = __builtin_clzll(magnitude);
  return {negative, exponent + 63 - zeros, magnitude << zeros};
}

/// The value of a code that is neither zero nor NaR. At most the top 30 bits
/// of its significand are set.
constexpr Unpacked unpackPosit(PositFormat format, uint32_t code) {
  const uint32_t aligned = code << (32 - format.width);
  const uint32_t signMask = 0 - (aligned >> 31);
  const uint32_t body = ((aligned ^ signMask) - signMask) << 1;
  const int32_t onesMask = static_cast<int32_t>(body) >> 31;
  const int run = __builtin_clz(body ^ static_cast<uint32_t>(onesMask));
  const int regime = (run - 1) ^ ~onesMask;
  const uint32_t tail = body << run; // Starts with the regime's last bit.
  const auto exponent = static_cast<int>((tail << 1 >> 1) >> (31 - format.es));
  const uint32_t significand = (tail << format.es) | (uint32_t{1} << 31);
  return {signMask != 0, (regime << format.es) + exponent,
          uint64_t{significand} << 32};
}

/// Rounds a value to a code: never to zero, and never to NaR.
constexpr uint32_t roundToPosit(PositFormat format, Unpacked value) {
  uint32_t code = 1;
  if (value.scale >= format.maxExponent()) {
    code = maxposCode(format);
  } else if (value.scale >= -format.maxExponent()) {
    const int regime = value.scale >> format.es;
    const int belowOneMask = regime >> 31;
    const uint64_t regimeEnd = regime < 0 ? 0b01 : 0b10;
    const uint64_t exponent = value.scale & ((1 << format.es) - 1);
    const uint64_t fraction = value.significand << 1 >> 34;
    const uint64_t fields = regimeEnd << 62 | exponent << (62 - format.es) |
                            fraction << (32 - format.es);
    // The arithmetic shift repeats the regime's first bit, and loses nothing.
    const auto body = static_cast<uint64_t>(static_cast<int64_t>(fields) >>
                                            (regime ^ belowOneMask));
    code = static_cast<uint32_t>(body >> 32) >> (33 - format.width);
    if (format.rounding == Rounding::Nearest) {
      const uint64_t sticky = (value.significand << 31) != 0;
      const uint64_t dropped = body << (format.width - 1) | sticky;
      code += (dropped | (code & 1)) > uint64_t{1} << 63;
    }
  }
  const uint32_t signMask = 0 - static_cast<uint32_t>(value.negative);
  return ((code ^ signMask) - signMask) & codeMask(format);
}

/// bits / 2^shift to the nearest integer, ties to even. The shift is positive.
constexpr uint64_t shiftRightToEven(uint64_t bits, int shift) {
  if (shift > 64)
    return 0;
  const uint64_t kept = bits >> 1 >> (shift - 1);
  const uint64_t dropped = bits << (64 - shift);
  return kept + ((dropped | (kept & 1)) > uint64_t{1} << 63);
}

} // namespace pq

#endif // PQ_RUNTIME_POSIT_ENCODING_H
