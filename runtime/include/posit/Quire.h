//===- Quire.h - Exact sums of products -----------------------------------===//

#ifndef PQ_RUNTIME_POSIT_QUIRE_H
#define PQ_RUNTIME_POSIT_QUIRE_H

#include "posit/Encoding.h"

// A quire is an array of `quireWords` words, least significant first. Its top
// `quireWidth` bits are a two's complement count of minpos squared, and any
// bits below them are zero. The pattern with only the top bit set is NaR, and
// stays until the quire is cleared. An overflow, which takes at least 2^31
// terms, gives NaR too.

namespace pq {

/// 16 times the width when es is 2, as in the Standard.
constexpr int quireWidth(PositFormat format) {
  return (4 * format.maxExponent()) + 32;
}

constexpr int quireWords(PositFormat format) {
  return (quireWidth(format) + 31) / 32;
}

inline constexpr int maxQuireWords =
    quireWords({PositFormat::maxWidth, PositFormat::maxEs});

void quireClear(PositFormat format, uint32_t *quire);
void quireMulAdd(PositFormat format, uint32_t *quire, uint32_t a, uint32_t b);
void quireMulSub(PositFormat format, uint32_t *quire, uint32_t a, uint32_t b);
void quireAdd(PositFormat format, uint32_t *quire, uint32_t a);
void quireNeg(PositFormat format, uint32_t *quire);
uint32_t quireRound(PositFormat format, const uint32_t *quire);

/// `a * b + c`, rounded once.
uint32_t positFma(PositFormat format, uint32_t a, uint32_t b, uint32_t c);

} // namespace pq

#endif // PQ_RUNTIME_POSIT_QUIRE_H
