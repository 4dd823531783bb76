//===- Value.h - Posits and quires as C++ values --------------------------===//

#ifndef PQ_RUNTIME_POSIT_VALUE_H
#define PQ_RUNTIME_POSIT_VALUE_H

#include "posit/Arithmetic.h"
#include "posit/Convert.h"
#include "posit/Elementary.h"
#include "posit/Quire.h"

namespace pq {

namespace detail {

template <unsigned Bits>
struct Storage;
template <>
struct Storage<8> {
  using Type = uint8_t;
};
template <>
struct Storage<16> {
  using Type = uint16_t;
};
template <>
struct Storage<32> {
  using Type = uint32_t;
};

template <typename T>
concept Integer = !__is_class(T) && !__is_enum(T) && requires(T a) { a % a; };

template <Integer T>
inline constexpr bool isSigned = static_cast<T>(-1) < T{1};

/// Narrow integers are widened, so that a pixel of 128 does not mean NaR.
template <Integer T>
inline constexpr IntegerFormat widenedFormat =
    sizeof(T) < 8 || isSigned<T> ? signed64 : unsigned64;

} // namespace detail

/// A posit that behaves as a built-in arithmetic type does, except that NaR
/// equals itself and is below every real.
template <unsigned N, unsigned ES, Rounding R = Rounding::Nearest>
class Posit {
public:
  static constexpr PositFormat format{N, ES, R};
  static_assert(format.whyInvalid() == nullptr,
                "a posit has 3 to 32 bits, and an es of 0 to 3 that is at "
                "most the width minus 2");

  using Code = typename detail::Storage<format.storageWidth()>::Type;

  constexpr Posit() = default;
  constexpr Posit(float value)
      : Posit(fromCode(positFromFloat(format, value))) {}
  constexpr Posit(double value)
      : Posit(fromCode(positFromDouble(format, value))) {}
  template <detail::Integer T>
  constexpr Posit(T value)
      : Posit(fromCode(positFromInteger(format, detail::widenedFormat<T>,
                                        static_cast<uint64_t>(value)))) {}
  template <unsigned OtherN, unsigned OtherES, Rounding OtherR>
  constexpr explicit Posit(Posit<OtherN, OtherES, OtherR> other)
      : Posit(fromCode(positFromPosit(format, other.format, other.code()))) {}

  static constexpr Posit fromCode(uint32_t code) {
    Posit result;
    result.bits = static_cast<Code>(code & codeMask(format));
    return result;
  }
  static constexpr Posit nar() { return fromCode(narCode(format)); }
  static constexpr Posit minpos() { return fromCode(1); }
  static constexpr Posit maxpos() { return fromCode(maxposCode(format)); }

  constexpr Code code() const { return bits; }
  constexpr bool isNaR() const { return pq::isNaR(format, bits); }

  constexpr explicit operator float() const {
    return positToFloat(format, bits);
  }
  constexpr explicit operator double() const {
    return positToDouble(format, bits);
  }
  /// Rounds to nearest as `positToInteger` does, where a float would truncate.
  template <detail::Integer T>
  constexpr explicit operator T() const {
    return static_cast<T>(
        positToInteger(format, {8 * sizeof(T), detail::isSigned<T>}, bits));
  }

  friend constexpr Posit operator+(Posit a) { return a; }
  friend constexpr Posit operator-(Posit a) { return apply<positNeg>(a); }
  friend constexpr Posit operator+(Posit a, Posit b) {
    return apply<positAdd>(a, b);
  }
  friend constexpr Posit operator-(Posit a, Posit b) {
    return apply<positSub>(a, b);
  }
  friend constexpr Posit operator*(Posit a, Posit b) {
    return apply<positMul>(a, b);
  }
  friend constexpr Posit operator/(Posit a, Posit b) {
    return apply<positDiv>(a, b);
  }
  constexpr Posit &operator+=(Posit other) { return *this = *this + other; }
  constexpr Posit &operator-=(Posit other) { return *this = *this - other; }
  constexpr Posit &operator*=(Posit other) { return *this = *this * other; }
  constexpr Posit &operator/=(Posit other) { return *this = *this / other; }

  friend constexpr bool operator==(Posit a, Posit b) {
    return a.bits == b.bits;
  }
  friend constexpr bool operator<(Posit a, Posit b) {
    return positCompare(format, a.bits, b.bits) < 0;
  }
  friend constexpr bool operator>(Posit a, Posit b) { return b < a; }
  friend constexpr bool operator<=(Posit a, Posit b) { return !(b < a); }
  friend constexpr bool operator>=(Posit a, Posit b) { return !(a < b); }

  friend constexpr Posit abs(Posit a) { return apply<positAbs>(a); }
  friend constexpr Posit sqrt(Posit a) { return apply<positSqrt>(a); }
  friend constexpr Posit floor(Posit a) { return apply<positFloor>(a); }
  friend constexpr Posit ceil(Posit a) { return apply<positCeil>(a); }
  friend constexpr Posit rint(Posit a) { return apply<positRoundEven>(a); }
  friend Posit exp(Posit a) { return apply<positExp>(a); }
  friend Posit log(Posit a) { return apply<positLog>(a); }
  friend Posit tanh(Posit a) { return apply<positTanh>(a); }
  friend Posit erf(Posit a) { return apply<positErf>(a); }
  friend Posit sin(Posit a) { return apply<positSin>(a); }
  friend Posit cos(Posit a) { return apply<positCos>(a); }
  friend Posit pow(Posit a, Posit b) { return apply<positPow>(a, b); }

  friend constexpr bool isnan(Posit a) { return a.isNaR(); }
  friend constexpr bool isinf(Posit /*unused*/) { return false; }
  friend constexpr bool isfinite(Posit a) { return !a.isNaR(); }

private:
  template <auto Op, typename... Operands>
  static constexpr Posit apply(Operands... operands) {
    return fromCode(Op(format, operands.bits...));
  }

  Code bits = 0;
};

/// An exact sum of products of `P`, which starts at zero.
template <typename P>
class Quire {
public:
  Quire() { clear(); }

  void clear() { quireClear(P::format, words); }
  void mulAdd(P a, P b) { quireMulAdd(P::format, words, a.code(), b.code()); }
  void mulSub(P a, P b) { quireMulSub(P::format, words, a.code(), b.code()); }
  void add(P a) { quireAdd(P::format, words, a.code()); }
  void negate() { quireNeg(P::format, words); }
  P round() const { return P::fromCode(quireRound(P::format, words)); }

private:
  uint32_t words[quireWords(P::format)];
};

} // namespace pq

#endif // PQ_RUNTIME_POSIT_VALUE_H
