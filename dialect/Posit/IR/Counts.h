//===- Counts.h - Posits as whole numbers of minpos -----------------------===//

#ifndef PQ_DIALECT_POSIT_IR_COUNTS_H
#define PQ_DIALECT_POSIT_IR_COUNTS_H

#include "posit/Convert.h"

#include <algorithm>
#include <cmath>

namespace pq::posit {

/// Whether products of two such formats can be summed by int16 instructions.
constexpr bool countsFitInt16(PositFormat format) {
  return 2 * format.maxExponent() < 15;
}

/// Under `flush`, a magnitude up to this, half of minpos, rounds to 0.
inline double getFlushLimit(PositFormat format) {
  return std::ldexp(0.5, -format.maxExponent());
}

/// How many counts a byte holds, and how many Winograd's largest tile can take.
inline constexpr int64_t byteSpan = 256;
inline constexpr int64_t winogradSpan = 652;

/// The values, `low` to `high`, that a tensor keeps to. Both are posits of its
/// format, and 0 lies between them.
struct Window {
  float low;
  float high;

  /// The widest from `low` up that has no more than `span` counts of minpos.
  static Window ofSpan(PositFormat format, int64_t span, double low) {
    const double high =
        low + std::ldexp(static_cast<double>(span - 1), -format.maxExponent());
    return Window{static_cast<float>(low), static_cast<float>(high)}.fit(
        format);
  }

  /// That about 0, as a signed integer is.
  static Window ofSpan(PositFormat format, int64_t span) {
    return ofSpan(
        format, span,
        std::ldexp(-0.5 * static_cast<double>(span), -format.maxExponent()));
  }

  static Window ofAll(PositFormat format) {
    const float maxpos = positToFloat(format, maxposCode(format));
    return {-maxpos, maxpos};
  }

  /// Moves each end toward 0, onto a posit.
  Window fit(PositFormat format) const {
    format.rounding = Rounding::Truncate;
    return {positToFloat(format, positFromFloat(format, low)),
            positToFloat(format, positFromFloat(format, high))};
  }
  bool isValid(PositFormat format) const {
    return low <= 0 && high >= 0 && fit(format) == *this;
  }
  /// What is not finite stays so, to become NaR.
  template <typename T>
  T clamp(T value) const {
    return std::isfinite(value) ? std::clamp<T>(value, low, high) : value;
  }
  bool operator==(const Window &) const = default;
};

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_IR_COUNTS_H
