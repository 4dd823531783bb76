//===- Words.h - Long integers as arrays of words, lowest first -----------===//

#ifndef PQ_RUNTIME_LIB_WORDS_H
#define PQ_RUNTIME_LIB_WORDS_H

#include <stdint.h>

namespace pq::runtime {

inline void negateWords(uint32_t *words, int count) {
  bool carry = true;
  for (int i = 0; i < count; ++i) {
    words[i] = ~words[i] + static_cast<uint32_t>(carry);
    carry = carry && words[i] == 0;
  }
}

/// The position of the highest set bit, or -1 if there is none.
inline int highestBit(const uint32_t *words, int count) {
  for (int i = count - 1; i >= 0; --i)
    if (words[i] != 0)
      return (32 * i) + 31 - __builtin_clz(words[i]);
  return -1;
}

/// The position of the lowest set bit, or -1 if there is none.
inline int lowestBit(const uint32_t *words, int count) {
  for (int i = 0; i < count; ++i)
    if (words[i] != 0)
      return (32 * i) + __builtin_ctz(words[i]);
  return -1;
}

/// The 64 bits from position `top` down. Bits outside the array are zero.
inline uint64_t bitsFrom(const uint32_t *words, int count, int top) {
  const auto word = [&](int i) -> uint64_t {
    return i >= 0 && i < count ? words[i] : 0;
  };
  const int index = top >> 5;
  const int shift = 31 - (top & 31);
  return (word(index) << 32 | word(index - 1)) << shift |
         word(index - 2) >> (32 - shift);
}

} // namespace pq::runtime

#endif // PQ_RUNTIME_LIB_WORDS_H
