//===- Oracle.cpp - Posit results from exact arithmetic -------------------===//

#include "tools/check-posit/Oracle.h"

#include <algorithm>
#include <cmath>
#include <mpfr.h>

namespace pq::oracle {
namespace {

uint64_t bit(int position) { return uint64_t{1} << position; }

mpq_class powerOfTwo(long exponent) {
  const mpq_class one = 1;
  if (exponent < 0)
    return one >> -exponent;
  return one << exponent;
}

mpz_class floorOf(const mpq_class &x) {
  mpz_class result;
  mpz_fdiv_q(result.get_mpz_t(), x.get_num_mpz_t(), x.get_den_mpz_t());
  return result;
}

mpz_class nearestInteger(const mpq_class &x) {
  mpz_class result = floorOf(x);
  const int side = cmp(x - result, mpq_class(1, 2));
  if (side > 0 || (side == 0 && result % 2 != 0))
    ++result;
  return result;
}

/// Reads a positive posit bit by bit. Up to 33 bits, a double holds it exactly.
double readPositive(uint64_t code, int width, int es) {
  int unread = width - 1;
  const auto next = [&] {
    if (unread == 0)
      return false;
    --unread;
    return (code & bit(unread)) != 0;
  };
  const bool first = next();
  int run = 1;
  while (unread > 0 && next() == first)
    ++run;
  int exponent = first ? run - 1 : -run;
  for (int i = 0; i < es; ++i)
    exponent = (2 * exponent) + static_cast<int>(next());
  const auto fraction = static_cast<double>(code % bit(unread));
  return std::ldexp(1 + (fraction / static_cast<double>(bit(unread))),
                    exponent);
}

/// An MPFR number with more bits than any posit or rounding boundary.
class BigFloat {
public:
  explicit BigFloat(const mpq_class &value) {
    thread_local const CacheOwner owner;
    mpfr_init2(number, 64);
    mpfr_set_q(number, value.get_mpq_t(), MPFR_RNDZ);
  }
  BigFloat(const BigFloat &) = delete;
  BigFloat &operator=(const BigFloat &) = delete;
  ~BigFloat() { mpfr_clear(number); }

  mpfr_ptr get() { return number; }

private:
  /// MPFR keeps constants for each thread, and would leak them as it ends.
  struct CacheOwner {
    ~CacheOwner() { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); }
  };

  mpfr_t number;
};

/// A rational that rounds to the same posit as an MPFR function's true result:
/// that result truncated, with one more bit set if anything was lost.
template <typename Function, typename... Operands>
Real evaluate(Function function, const Operands &...operands) {
  BigFloat big(0);
  mpfr_ptr result = big.get();
  const bool inexact =
      function(result, BigFloat(operands).get()..., MPFR_RNDZ) != 0;
  if (mpfr_number_p(result) == 0)
    return std::nullopt;
  constexpr long outOfRange = 1000;
  const int sign = mpfr_signbit(result) != 0 ? -1 : 1;
  if (mpfr_zero_p(result) != 0)
    return inexact ? sign * powerOfTwo(-outOfRange) : mpq_class(0);
  const long exponent = mpfr_get_exp(result);
  if (std::abs(exponent) > outOfRange)
    return sign * powerOfTwo(std::clamp(exponent, -outOfRange, outOfRange));
  mpq_class value;
  mpfr_get_q(value.get_mpq_t(), result);
  if (inexact)
    value += sign * powerOfTwo(exponent - mpfr_get_prec(result) - 1);
  return value;
}

Real compute(UnaryOp op, const mpq_class &x) {
  switch (op) {
  case UnaryOp::Neg:
    return -x;
  case UnaryOp::Abs:
    return abs(x);
  case UnaryOp::Sqrt:
    return evaluate(mpfr_sqrt, x);
  case UnaryOp::Floor:
    return floorOf(x);
  case UnaryOp::Ceil:
    return -floorOf(-x);
  case UnaryOp::RoundEven:
    return nearestInteger(x);
  case UnaryOp::Exp:
    return evaluate(mpfr_exp, x);
  case UnaryOp::Log:
    return evaluate(mpfr_log, x);
  case UnaryOp::Tanh:
    return evaluate(mpfr_tanh, x);
  case UnaryOp::Erf:
    return evaluate(mpfr_erf, x);
  case UnaryOp::Sin:
    return evaluate(mpfr_sin, x);
  case UnaryOp::Cos:
    return evaluate(mpfr_cos, x);
  }
  return std::nullopt;
}

} // namespace

Real FloatType::valueOf(uint64_t bits) const {
  const uint64_t fraction = bits % bit(fractionBits);
  const uint64_t field = (bits >> fractionBits) % bit(exponentBits);
  if (field == bit(exponentBits) - 1)
    return std::nullopt;
  const auto bias = static_cast<long>(bit(exponentBits - 1) - 1);
  const long exponent = std::max(static_cast<long>(field), 1L) - bias;
  const uint64_t significand = fraction + (field != 0 ? bit(fractionBits) : 0);
  const int sign = (bits & bit(exponentBits + fractionBits)) != 0 ? -1 : 1;
  return sign * powerOfTwo(exponent - fractionBits) * significand;
}

uint64_t FloatType::round(const Real &value) const {
  const uint64_t infinity = (bit(exponentBits) - 1) << fractionBits;
  if (!value)
    return infinity + bit(fractionBits - 1);
  if (*value == 0)
    return 0;
  const uint64_t sign = *value < 0 ? bit(exponentBits + fractionBits) : 0;
  const mpq_class magnitude = abs(*value);
  const auto bias = static_cast<long>(bit(exponentBits - 1) - 1);
  if (magnitude >= powerOfTwo(bias + 1))
    return sign + infinity;
  // get_d truncates, and so keeps the binade.
  const long exponent = std::max<long>(std::ilogb(magnitude.get_d()), 1 - bias);
  const mpz_class steps =
      nearestInteger(magnitude / powerOfTwo(exponent - fractionBits));
  return sign + ((exponent + bias - 1) * bit(fractionBits)) + steps.get_ui();
}

Real IntegerType::valueOf(uint64_t bits) const {
  if (bits == bit(width - 1))
    return std::nullopt;
  if (isSigned && bits > bit(width - 1))
    return bits - powerOfTwo(width);
  return mpq_class(bits);
}

uint64_t IntegerType::round(const Real &value) const {
  if (!value)
    return bit(width - 1);
  mpz_class integer = nearestInteger(*value);
  const mpz_class count = mpz_class(1) << width;
  const mpz_class lowest = isSigned ? mpz_class(-count / 2) : mpz_class(0);
  if (integer < lowest || integer >= lowest + count)
    return bit(width - 1);
  if (integer < 0)
    integer += count;
  return integer.get_ui();
}

Real PositType::valueOf(uint32_t code) const {
  if (code == 0)
    return mpq_class(0);
  if (code == bit(width - 1))
    return std::nullopt;
  if (code > bit(width - 1))
    return mpq_class(-readPositive(bit(width) - code, width, es));
  return mpq_class(readPositive(code, width, es));
}

mpq_class PositType::boundaryAbove(uint32_t code) const {
  return readPositive((2 * uint64_t{code}) + 1, width + 1, es);
}

uint32_t PositType::round(const Real &value) const {
  if (!value)
    return bit(width - 1);
  if (*value == 0)
    return 0;
  const uint32_t maxpos = bit(width - 1) - 1;
  const mpq_class magnitude = std::clamp<mpq_class>(
      abs(*value), readPositive(1, width, es), readPositive(maxpos, width, es));
  // get_d truncates, so no posit lies between its result and the magnitude.
  const double truncated = magnitude.get_d();
  uint32_t code = 0;
  for (uint32_t step = bit(width - 2); step != 0; step /= 2)
    if (readPositive(code + step, width, es) <= truncated)
      code += step;
  if (!truncates && code != maxpos) {
    const int side = cmp(magnitude, boundaryAbove(code));
    if (side > 0 || (side == 0 && code % 2 != 0))
      ++code;
  }
  return *value < 0 ? bit(width) - code : code;
}

uint32_t PositType::apply(UnaryOp op, uint32_t a) const {
  const Real x = valueOf(a);
  return round(x ? compute(op, *x) : x);
}

uint32_t PositType::apply(BinaryOp op, uint32_t a, uint32_t b) const {
  const Real x = valueOf(a);
  const Real y = valueOf(b);
  const bool real = x && y;
  Real result;
  switch (op) {
  case BinaryOp::Min:
    return compare(a, b) < 0 ? a : b;
  case BinaryOp::Max:
    return compare(a, b) > 0 ? a : b;
  case BinaryOp::Add:
    if (real)
      result = *x + *y;
    break;
  case BinaryOp::Sub:
    if (real)
      result = *x - *y;
    break;
  case BinaryOp::Mul:
    if (real)
      result = *x * *y;
    break;
  case BinaryOp::Div:
    if (real && *y != 0)
      result = *x / *y;
    break;
  case BinaryOp::Pow:
    if (real && (*x != 0 || *y > 0))
      result = evaluate(mpfr_pow, *x, *y);
    break;
  }
  return round(result);
}

int PositType::compare(uint32_t a, uint32_t b) const {
  const Real x = valueOf(a);
  const Real y = valueOf(b);
  if (!x || !y)
    return static_cast<int>(x.has_value()) - static_cast<int>(y.has_value());
  return std::clamp(cmp(*x, *y), -1, 1);
}

uint32_t PositType::dot(std::span<const uint32_t> a,
                        std::span<const uint32_t> b) const {
  mpq_class sum = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const Real x = valueOf(a[i]);
    const Real y = valueOf(b[i]);
    if (!x || !y)
      return round(std::nullopt);
    sum += *x * *y;
  }
  return round(sum);
}

} // namespace pq::oracle
