//===- Quire.cpp - Exact sums of products ---------------------------------===//

#include "posit/Quire.h"

#include "Words.h"
#include "posit/Arithmetic.h"

namespace pq {

using namespace runtime;

namespace {

constexpr uint32_t signBit = uint32_t{1} << 31;

/// The lowest bit of the lowest word is worth 2 to this power.
int lowestExponent(PositFormat format) {
  return (2 * format.maxExponent()) - (32 * (quireWords(format) - 1));
}

bool isNegative(PositFormat format, const uint32_t *quire) {
  return quire[quireWords(format) - 1] >= signBit;
}

bool holdsNaR(PositFormat format, const uint32_t *quire) {
  const int top = quireWords(format) - 1;
  return quire[top] == signBit && lowestBit(quire, top) < 0;
}

void setNaR(PositFormat format, uint32_t *quire) {
  quireClear(format, quire);
  quire[quireWords(format) - 1] = signBit;
}

/// Adds a product modulo the quire's size.
void accumulate(PositFormat format, uint32_t *quire, Unpacked term) {
  int position = term.scale - 63 - lowestExponent(format);
  if (position < 0) {
    // Only zeros are lost: a product is a multiple of minpos squared.
    term.significand >>= -position;
    position = 0;
  }
  const int shift = position & 31;
  auto word = static_cast<uint32_t>(term.significand << shift);
  uint64_t higherWords = term.significand >> (32 - shift);
  int64_t carry = 0;
  for (int i = position >> 5; i < quireWords(format); ++i) {
    carry += int64_t{quire[i]} + (term.negative ? -int64_t{word} : word);
    quire[i] = static_cast<uint32_t>(carry);
    carry >>= 32;
    if (carry == 0 && higherWords == 0)
      return;
    word = static_cast<uint32_t>(higherWords);
    higherWords >>= 32;
  }
}

} // namespace

void quireClear(PositFormat format, uint32_t *quire) {
  for (int i = 0; i < quireWords(format); ++i)
    quire[i] = 0;
}

void quireMulAdd(PositFormat format, uint32_t *quire, uint32_t a, uint32_t b) {
  if (isNaR(format, a) || isNaR(format, b) || holdsNaR(format, quire)) {
    setNaR(format, quire);
    return;
  }
  if (isZero(format, a) || isZero(format, b))
    return;
  const Unpacked term =
      multiplyUnpacked(unpackPosit(format, a), unpackPosit(format, b));
  const bool growsInMagnitude = isNegative(format, quire) == term.negative;
  accumulate(format, quire, term);
  if (growsInMagnitude && isNegative(format, quire) != term.negative)
    setNaR(format, quire);
}

void quireMulSub(PositFormat format, uint32_t *quire, uint32_t a, uint32_t b) {
  quireMulAdd(format, quire, a, positNeg(format, b));
}

void quireAdd(PositFormat format, uint32_t *quire, uint32_t a) {
  quireMulAdd(format, quire, a, oneCode(format));
}

void quireNeg(PositFormat format, uint32_t *quire) {
  negateWords(quire, quireWords(format));
}

uint32_t quireRound(PositFormat format, const uint32_t *quire) {
  if (holdsNaR(format, quire))
    return narCode(format);
  const int count = quireWords(format);
  const bool negative = isNegative(format, quire);
  uint32_t magnitude[maxQuireWords];
  for (int i = 0; i < count; ++i)
    magnitude[i] = quire[i];
  if (negative)
    negateWords(magnitude, count);
  const int top = highestBit(magnitude, count);
  if (top < 0)
    return 0;
  const uint64_t sticky = lowestBit(magnitude, count) < top - 63;
  return roundToPosit(format, {negative, top + lowestExponent(format),
                               bitsFrom(magnitude, count, top) | sticky});
}

uint32_t positFma(PositFormat format, uint32_t a, uint32_t b, uint32_t c) {
  uint32_t quire[maxQuireWords];
  quireClear(format, quire);
  quireAdd(format, quire, c);
  quireMulAdd(format, quire, a, b);
  return quireRound(format, quire);
}

} // namespace pq
