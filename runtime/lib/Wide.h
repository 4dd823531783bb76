//===- Wide.h - Floating point with 128 significant bits ------------------===//

#ifndef PQ_RUNTIME_LIB_WIDE_H
#define PQ_RUNTIME_LIB_WIDE_H

#include "posit/Encoding.h"

namespace pq::runtime {

/// The working type of the elementary functions. Its magnitude is
/// (high * 2^64 + low) * 2^(scale - 127), with the top bit set unless it is 0.
/// Each operation errs by a few units in the last place.
struct Wide {
  bool negative;
  int scale;
  uint64_t high;
  uint64_t low;

  constexpr bool isZero() const { return high == 0; }
};

constexpr Wide widen(Unpacked value) {
  return {value.negative, value.scale, value.significand, 0};
}

constexpr Wide widen(int value) {
  if (value == 0)
    return {false, 0, 0, 0};
  return widen(normalize(value < 0, value < 0 ? -value : value, 0));
}

constexpr Wide operator-(const Wide &a) {
  return {!a.negative, a.scale, a.high, a.low};
}

constexpr Wide timesPowerOfTwo(const Wide &a, int exponent) {
  return {a.negative, a.scale + exponent, a.high, a.low};
}

/// However small one operand is, it moves the sum off the other.
Wide operator+(const Wide &a, const Wide &b);
Wide operator*(const Wide &a, const Wide &b);
/// The divisor must not be zero.
Wide operator/(const Wide &a, const Wide &b);
/// For a divisor of 1 to 65535. Loses as many bits as the divisor has.
Wide operator/(const Wide &a, int divisor);

inline Wide operator-(const Wide &a, const Wide &b) { return a + -b; }

/// Whether a series may stop after this term.
constexpr bool isNegligible(const Wide &term, const Wide &sum) {
  return term.isZero() || term.scale < sum.scale - 120;
}

/// Rounds an approximation of a value that is no posit and no midpoint.
uint32_t roundInexact(PositFormat format, const Wide &value);

/// Rounds a value whose magnitude is less than that of the posit `limit`, but
/// by less than one part in 2^31.
uint32_t roundJustBelow(PositFormat format, Unpacked limit);

} // namespace pq::runtime

#endif // PQ_RUNTIME_LIB_WIDE_H
