//===- Oracle.h - Posit results from exact arithmetic ---------------------===//

#ifndef PQ_TOOLS_CHECK_POSIT_ORACLE_H
#define PQ_TOOLS_CHECK_POSIT_ORACLE_H

#include <cstdint>
#include <gmpxx.h>
#include <optional>
#include <span>

// Written from the definition of a posit. It must share no code with the
// library that it judges.

namespace pq::oracle {

/// A real number, or nothing for NaR and NaN.
using Real = std::optional<mpq_class>;

enum class UnaryOp : uint8_t {
  Neg,
  Abs,
  Sqrt,
  Floor,
  Ceil,
  RoundEven,
  Exp,
  Log,
  Tanh,
  Erf,
  Sin,
  Cos,
};

enum class BinaryOp : uint8_t { Add, Sub, Mul, Div, Pow, Min, Max };

/// An IEEE 754 binary format.
struct FloatType {
  int exponentBits;
  int fractionBits;

  /// Infinities have no value.
  Real valueOf(uint64_t bits) const;
  /// To nearest, ties to even. No value gives the positive quiet NaN.
  uint64_t round(const Real &value) const;
};

/// An integer type, whose pattern with only the top bit set has no value.
struct IntegerType {
  int width;
  bool isSigned;

  Real valueOf(uint64_t bits) const;
  /// To nearest, ties to even. Out of range counts as no value.
  uint64_t round(const Real &value) const;
};

/// A valid posit format. Codes are zero-extended.
struct PositType {
  int width;
  int es;
  bool truncates;

  Real valueOf(uint32_t code) const;
  uint32_t round(const Real &value) const;

  /// Where rounding to nearest turns from a positive code to the next.
  mpq_class boundaryAbove(uint32_t code) const;

  uint32_t apply(UnaryOp op, uint32_t a) const;
  uint32_t apply(BinaryOp op, uint32_t a, uint32_t b) const;
  /// -1, 0 or 1, with NaR lowest.
  int compare(uint32_t a, uint32_t b) const;
  /// The sum of products of two lists of equal length, rounded once.
  uint32_t dot(std::span<const uint32_t> a, std::span<const uint32_t> b) const;
};

} // namespace pq::oracle

#endif // PQ_TOOLS_CHECK_POSIT_ORACLE_H
