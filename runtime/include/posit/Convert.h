//===- Convert.h - Posits to and from floats, integers and posits ---------===//

#ifndef PQ_RUNTIME_POSIT_CONVERT_H
#define PQ_RUNTIME_POSIT_CONVERT_H

#include "posit/Encoding.h"

namespace pq {

/// The layout of an IEEE 754 binary format.
struct IeeeFormat {
  int exponentBits;
  int fractionBits;

  constexpr int bias() const { return (1 << (exponentBits - 1)) - 1; }
  constexpr uint64_t hiddenBit() const { return uint64_t{1} << fractionBits; }
  constexpr uint64_t signBit() const { return hiddenBit() << exponentBits; }
  constexpr uint64_t infinity() const { return signBit() - hiddenBit(); }
  constexpr uint64_t quietNaN() const { return infinity() | hiddenBit() >> 1; }
};

inline constexpr IeeeFormat ieeeF16{5, 10};
inline constexpr IeeeFormat ieeeBF16{8, 7};
inline constexpr IeeeFormat ieeeF32{8, 23};
inline constexpr IeeeFormat ieeeF64{11, 52};

/// NaN and both infinities give NaR; both zeros give zero.
[[gnu::always_inline]] constexpr uint32_t
positFromIeee(PositFormat format, IeeeFormat ieee, uint64_t bits) {
  const bool negative = (bits & ieee.signBit()) != 0;
  const uint64_t magnitude = bits & (ieee.signBit() - 1);
  if (magnitude == 0)
    return 0;
  if (magnitude >= ieee.infinity())
    return narCode(format);
  const auto biased = static_cast<int>(magnitude >> ieee.fractionBits);
  const uint64_t significand =
      magnitude << (63 - ieee.fractionBits) | uint64_t{1} << 63;
  return roundToPosit(
      format,
      biased == 0
          ? normalize(negative, magnitude, 1 - ieee.bias() - ieee.fractionBits)
          : Unpacked{negative, biased - ieee.bias(), significand});
}

/// Rounds as IEEE 754 does by default, whatever the posit's own rounding: to
/// nearest even, with subnormals and overflow to infinity. NaR gives NaN.
[[gnu::always_inline]] constexpr uint64_t
positToIeee(PositFormat format, IeeeFormat ieee, uint32_t code) {
  if (isZero(format, code))
    return 0;
  if (isNaR(format, code))
    return ieee.quietNaN();
  const Unpacked value = unpackPosit(format, code);
  const uint64_t sign = value.negative ? ieee.signBit() : 0;
  if (value.scale > ieee.bias())
    return sign | ieee.infinity();
  const int biased = value.scale + ieee.bias();
  const int shift = 63 - ieee.fractionBits;
  if (biased < 1)
    return sign | shiftRightToEven(value.significand, shift + 1 - biased);
  // The hidden bit, and any carry of the rounding, add to the exponent.
  return sign | ((static_cast<uint64_t>(biased - 1) << ieee.fractionBits) +
                 shiftRightToEven(value.significand, shift));
}

constexpr uint32_t positFromFloat(PositFormat format, float value) {
  return positFromIeee(format, ieeeF32, __builtin_bit_cast(uint32_t, value));
}

constexpr uint32_t positFromDouble(PositFormat format, double value) {
  return positFromIeee(format, ieeeF64, __builtin_bit_cast(uint64_t, value));
}

constexpr float positToFloat(PositFormat format, uint32_t code) {
  return __builtin_bit_cast(
      float, static_cast<uint32_t>(positToIeee(format, ieeeF32, code)));
}

/// Exact for every format.
constexpr double positToDouble(PositFormat format, uint32_t code) {
  return __builtin_bit_cast(double, positToIeee(format, ieeeF64, code));
}

/// Converts a code of `source`, rounding as `format` says.
constexpr uint32_t positFromPosit(PositFormat format, PositFormat source,
                                  uint32_t code) {
  if (isZero(source, code))
    return 0;
  if (isNaR(source, code))
    return narCode(format);
  return roundToPosit(format, unpackPosit(source, code));
}

/// An integer type of 1 to 64 bits.
struct IntegerFormat {
  unsigned width;
  bool isSigned;

  constexpr uint64_t mask() const { return ~uint64_t{0} >> (64 - width); }
  /// The Standard pairs NaR with the pattern that has only its top bit set,
  /// in signed and unsigned types alike.
  constexpr uint64_t topBit() const { return uint64_t{1} << (width - 1); }
};

inline constexpr IntegerFormat signed32{32, true};
inline constexpr IntegerFormat signed64{64, true};
inline constexpr IntegerFormat unsigned32{32, false};
inline constexpr IntegerFormat unsigned64{64, false};

constexpr uint32_t positFromInteger(PositFormat format, IntegerFormat integer,
                                    uint64_t bits) {
  bits &= integer.mask();
  if (bits == 0)
    return 0;
  if (bits == integer.topBit())
    return narCode(format);
  const bool negative = integer.isSigned && bits > integer.topBit();
  const uint64_t magnitude = negative ? (0 - bits) & integer.mask() : bits;
  return roundToPosit(format, normalize(negative, magnitude, 0));
}

/// The bits of the nearest integer, ties to even, whatever the posit's own
/// rounding. NaR, and an integer out of the type's range, give `topBit`.
constexpr uint64_t positToInteger(PositFormat format, IntegerFormat integer,
                                  uint32_t code) {
  if (isZero(format, code))
    return 0;
  if (isNaR(format, code))
    return integer.topBit();
  const Unpacked value = unpackPosit(format, code);
  if (value.scale > 63)
    return integer.topBit();
  const uint64_t magnitude =
      value.scale == 63 ? value.significand
                        : shiftRightToEven(value.significand, 63 - value.scale);
  const uint64_t unsignedLimit = value.negative ? 0 : integer.mask();
  if (magnitude > (integer.isSigned ? integer.topBit() : unsignedLimit))
    return integer.topBit();
  return (value.negative ? 0 - magnitude : magnitude) & integer.mask();
}

} // namespace pq

#endif // PQ_RUNTIME_POSIT_CONVERT_H
