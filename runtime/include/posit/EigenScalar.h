//===- EigenScalar.h - Makes Posit an Eigen scalar ------------------------===//

#ifndef PQ_RUNTIME_POSIT_EIGENSCALAR_H
#define PQ_RUNTIME_POSIT_EIGENSCALAR_H

// Unlike the rest of the library, this header needs a hosted C++ library.

#include "posit/Value.h"

#include <Eigen/Core>
#include <limits>
#include <ostream>

// NOLINTBEGIN(readability-identifier-naming): the names are not ours.

/// Precision is given at 1, where it is highest.
template <unsigned N, unsigned ES, pq::Rounding R>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialization.
class std::numeric_limits<pq::Posit<N, ES, R>> {
  using P = pq::Posit<N, ES, R>;
  static constexpr bool nearest = R == pq::Rounding::Nearest;

  static constexpr int decimalDigits(int bits) { return bits * 30103 / 100000; }

public:
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = true;
  static constexpr bool is_integer = false;
  static constexpr bool is_exact = false;
  static constexpr bool is_bounded = true;
  static constexpr bool is_modulo = false;
  static constexpr bool is_iec559 = false;
  static constexpr bool has_infinity = false;
  static constexpr bool has_quiet_NaN = true;
  static constexpr bool has_signaling_NaN = false;
  static constexpr bool traps = false;
  static constexpr bool tinyness_before = false;
  static constexpr float_round_style round_style =
      nearest ? round_to_nearest : round_toward_zero;
  static constexpr int radix = 2;
  static constexpr int digits = N > ES + 2 ? N - ES - 2 : 1;
  static constexpr int digits10 = decimalDigits(digits - 1);
  static constexpr int max_digits10 = decimalDigits(digits) + 2;
  static constexpr int min_exponent = 1 - P::format.maxExponent();
  static constexpr int max_exponent = 1 + P::format.maxExponent();
  static constexpr int max_exponent10 = decimalDigits(P::format.maxExponent());
  static constexpr int min_exponent10 = -max_exponent10;

  static constexpr P min() { return P::minpos(); }
  static constexpr P denorm_min() { return P::minpos(); }
  static constexpr P max() { return P::maxpos(); }
  static constexpr P lowest() { return -P::maxpos(); }
  static constexpr P epsilon() {
    return P::fromCode(pq::oneCode(P::format) + 1) - 1;
  }
  static constexpr P round_error() { return nearest ? 0.5 : 1.0; }
  static constexpr P infinity() { return P::nar(); }
  static constexpr P quiet_NaN() { return P::nar(); }
  static constexpr P signaling_NaN() { return P::nar(); }
};

template <unsigned N, unsigned ES, pq::Rounding R>
struct Eigen::NumTraits<pq::Posit<N, ES, R>>
    : GenericNumTraits<pq::Posit<N, ES, R>> {
  using P = pq::Posit<N, ES, R>;

  static constexpr int AddCost = 30;
  static constexpr int MulCost = 30;

  /// The default tolerance of `isApprox`: three quarters of the digits.
  static constexpr P dummy_precision() {
    return 1.0 / (1 << (3 * std::numeric_limits<P>::digits / 4));
  }
};

// NOLINTEND(readability-identifier-naming)

namespace pq {

template <unsigned N, unsigned ES, Rounding R>
std::ostream &operator<<(std::ostream &stream, Posit<N, ES, R> value) {
  if (value.isNaR())
    return stream << "NaR";
  return stream << static_cast<double>(value);
}

} // namespace pq

#endif // PQ_RUNTIME_POSIT_EIGENSCALAR_H
