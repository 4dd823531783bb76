//===- Wide.cpp - Floating point with 128 significant bits ----------------===//

#include "Wide.h"

namespace pq::runtime {
namespace {

/// 32-bit targets have no `__int128`. Sums and differences wrap.
struct UInt128 {
  uint64_t high;
  uint64_t low;
};

bool operator<(const UInt128 &a, const UInt128 &b) {
  return a.high != b.high ? a.high < b.high : a.low < b.low;
}

UInt128 operator+(const UInt128 &a, const UInt128 &b) {
  const uint64_t low = a.low + b.low;
  return {a.high + b.high + static_cast<uint64_t>(low < a.low), low};
}

UInt128 operator-(const UInt128 &a, const UInt128 &b) {
  return {a.high - b.high - static_cast<uint64_t>(a.low < b.low),
          a.low - b.low};
}

UInt128 operator<<(const UInt128 &a, int shift) {
  if (shift >= 64)
    return {a.low << (shift - 64), 0};
  return {a.high << shift | a.low >> 1 >> (63 - shift), a.low << shift};
}

/// A shift that would lose every bit gives 1.
UInt128 shiftRight(const UInt128 &a, int shift) {
  if (shift >= 128)
    return {0, 1};
  if (shift >= 64)
    return {0, a.high >> (shift - 64)};
  return {a.high >> shift, a.low >> shift | a.high << 1 << (63 - shift)};
}

UInt128 fullProduct(uint64_t a, uint64_t b) {
  constexpr uint64_t lowHalf = 0xffffffff;
  const uint64_t lowest = (a & lowHalf) * (b & lowHalf);
  const uint64_t first = ((a >> 32) * (b & lowHalf)) + (lowest >> 32);
  const uint64_t second = ((a & lowHalf) * (b >> 32)) + (first & lowHalf);
  return {((a >> 32) * (b >> 32)) + (first >> 32) + (second >> 32),
          second << 32 | (lowest & lowHalf)};
}

UInt128 significandOf(const Wide &a) { return {a.high, a.low}; }

/// The value whose magnitude is bits * 2^(scale - 127).
Wide makeWide(bool negative, int scale, const UInt128 &bits) {
  if (bits.high == 0 && bits.low == 0)
    return widen(0);
  const int zeros = bits.high != 0 ? __builtin_clzll(bits.high)
                                   : 64 + __builtin_clzll(bits.low);
  const UInt128 normal = bits << zeros;
  return {negative, scale - zeros, normal.high, normal.low};
}

bool hasSmallerMagnitude(const Wide &a, const Wide &b) {
  if (a.isZero() || b.isZero())
    return a.isZero();
  return a.scale != b.scale ? a.scale < b.scale
                            : significandOf(a) < significandOf(b);
}

} // namespace

Wide operator+(const Wide &a, const Wide &b) {
  const bool aIsSmaller = hasSmallerMagnitude(a, b);
  const Wide &large = aIsSmaller ? b : a;
  const Wide &small = aIsSmaller ? a : b;
  if (small.isZero())
    return makeWide(large.negative, large.scale, significandOf(large));
  // One bit of headroom takes the carry.
  const int scale = large.scale + 1;
  const UInt128 x = shiftRight(significandOf(large), 1);
  const UInt128 y = shiftRight(significandOf(small), scale - small.scale);
  return makeWide(large.negative, scale,
                  a.negative == b.negative ? x + y : x - y);
}

Wide operator*(const Wide &a, const Wide &b) {
  return makeWide(a.negative != b.negative, a.scale + b.scale + 1,
                  fullProduct(a.high, b.high) +
                      UInt128{0, fullProduct(a.high, b.low).high} +
                      UInt128{0, fullProduct(a.low, b.high).high});
}

Wide operator/(const Wide &a, const Wide &b) {
  UInt128 remainder = shiftRight(significandOf(a), 1);
  const UInt128 divisor = shiftRight(significandOf(b), 1);
  UInt128 quotient{0, 0};
  for (int bit = 0; bit < 128; ++bit) {
    quotient = quotient << 1;
    if (!(remainder < divisor)) {
      remainder = remainder - divisor;
      quotient.low |= 1;
    }
    remainder = remainder << 1;
  }
  return makeWide(a.negative != b.negative, a.scale - b.scale, quotient);
}

Wide operator/(const Wide &a, int divisor) {
  // Digits of 16 bits keep each step within a 32-bit divide instruction.
  UInt128 digits = significandOf(a);
  uint32_t remainder = 0;
  for (int digit = 0; digit < 8; ++digit) {
    remainder = remainder << 16 | static_cast<uint32_t>(digits.high >> 48);
    digits = digits << 16;
    digits.low |= remainder / static_cast<uint32_t>(divisor);
    remainder %= static_cast<uint32_t>(divisor);
  }
  return makeWide(a.negative, a.scale, digits);
}

uint32_t roundInexact(PositFormat format, const Wide &value) {
  return roundToPosit(format, {value.negative, value.scale, value.high | 1});
}

uint32_t roundJustBelow(PositFormat format, Unpacked limit) {
  return roundToPosit(format, normalize(limit.negative, limit.significand - 1,
                                        limit.scale - 63));
}

} // namespace pq::runtime
