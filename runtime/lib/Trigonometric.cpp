//===- Trigonometric.cpp - sin and cos ------------------------------------===//

#include "Wide.h"
#include "Words.h"
#include "posit/Elementary.h"

namespace pq {

using namespace runtime;

namespace {

constexpr Wide halfPi{false, 0, 0xc90fdaa22168c234, 0xc4c6628b80dc1cd1};

/// 2 / pi times 2^448, which leaves 200 bits after the point for any posit.
constexpr int tableWords = 14;
constexpr uint32_t twoOverPi[tableWords] = {
    0xb129a73e, 0xfe1deb1c, 0x09d1921c, 0x06492eea, 0x424dd2e0,
    0xb7246e3a, 0xdebbc561, 0xfe5163ab, 0x3c439041, 0xdb629599,
    0xf534ddc0, 0xfc2757d1, 0x4e441529, 0xa2f9836e};

/// An angle as quarters * pi / 2 + rest, modulo a full turn.
struct Angle {
  unsigned quarters;
  Wide rest;
};

/// Reduces the magnitude of x to a rest of at most 1.
Angle reduce(Unpacked x) {
  if (x.scale < 0)
    return {0, widen({false, x.scale, x.significand})};
  constexpr int count = tableWords + 1;
  uint32_t product[count];
  uint64_t carry = 0;
  for (int i = 0; i < tableWords; ++i) {
    carry += twoOverPi[i] * (x.significand >> 32);
    product[i] = static_cast<uint32_t>(carry);
    carry >>= 32;
  }
  product[tableWords] = static_cast<uint32_t>(carry);

  const int point = (32 * tableWords) + 31 - x.scale;
  const auto eighths =
      static_cast<unsigned>(bitsFrom(product, count, point + 1) >> 61);
  const bool roundsUp = (eighths & 1) != 0;
  if (roundsUp)
    negateWords(product, count);
  const int lastWord = point >> 5;
  product[lastWord] &= (uint32_t{1} << (point & 31)) - 1;
  const int top = highestBit(product, lastWord + 1);
  const Wide fraction{roundsUp, top - point, bitsFrom(product, count, top),
                      bitsFrom(product, count, top - 64)};
  return {(eighths + 1) >> 1, fraction * halfPi};
}

/// The sine of the magnitude of x, advanced by some quarter turns.
uint32_t shiftedSine(PositFormat format, Unpacked x, unsigned advance) {
  const Angle angle = reduce(x);
  const unsigned quarters = angle.quarters + advance;
  const bool isCosine = (quarters & 1) != 0;
  const Wide ratio = -(angle.rest * angle.rest);
  Wide term = widen(1);
  Wide sum = widen(1);
  for (int k = isCosine ? 1 : 2; !isNegligible(term, sum); k += 2) {
    term = term * ratio / (k * (k + 1));
    sum = sum + term;
  }
  if (!isCosine)
    sum = sum * angle.rest;
  sum.negative = sum.negative != ((quarters & 2) != 0);
  return roundInexact(format, sum);
}

} // namespace

uint32_t positSin(PositFormat format, uint32_t a) {
  if (isZero(format, a) || isNaR(format, a))
    return a & codeMask(format);
  const Unpacked x = unpackPosit(format, a);
  return shiftedSine(format, x, x.negative ? 2 : 0);
}

uint32_t positCos(PositFormat format, uint32_t a) {
  if (isNaR(format, a))
    return narCode(format);
  if (isZero(format, a))
    return oneCode(format);
  return shiftedSine(format, unpackPosit(format, a), 1);
}

} // namespace pq
