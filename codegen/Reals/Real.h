//===- Real.h - The number inside a kernel under posit arithmetic ---------===//
//
// Every operation rounds to odd: an inexact result keeps its lowest bit set, so
// rounding it again to 28 bits or fewer is as good as rounding once.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_REALS_REAL_H
#define PQ_CODEGEN_REALS_REAL_H

#include "codegen/Reals/Bits.h"

namespace pq::codegen {

/// Two i32 for each lane. The magnitude is significand * 2^(exponent - 29).
struct Real {
  static constexpr int leadingBit = 29;
  static constexpr int leadingOne = 1 << leadingBit;
  static constexpr int signBit = INT32_MIN;

  /// Beyond this a result is infinite, and below its negative it is zero.
  static constexpr int maxExponent = 1 << 12;
  /// These order as the magnitudes do, and a finite exponent added to one is
  /// still out of range.
  static constexpr int zeroExponent = -(1 << 14);
  static constexpr int infinityExponent = 1 << 14;
  static constexpr int nanExponent = 1 << 16;

  /// The sign bit and the significand, whose leading bit only zero lacks.
  Lanes word;
  Lanes exponent;

  /// `value` in as many lanes as the i32 `like` has.
  static Real constant(Lanes like, double value);
  static Real powerOfTwo(Lanes exponent);

  Lanes getSignificand() const { return word & INT32_MAX; }
  Lanes getSignBit() const { return word & signBit; }
  /// Also true of minus zero.
  Lanes isNegative() const { return word < 0; }
  Lanes isZero() const { return exponent.equals(zeroExponent); }
  Lanes isInfinite() const { return exponent.equals(infinityExponent); }
  Lanes isNaN() const { return exponent.equals(nanExponent); }
  Lanes isNotFinite() const { return exponent > maxExponent; }

  Real abs() const { return {getSignificand(), exponent}; }
  Real negate() const { return {word + signBit, exponent}; }
  Real withSignOf(Real other) const;
  Real unless(Lanes condition, Real replacement) const;
  Real unless(Lanes condition, double replacement) const;
};

/// Rounds magnitude * 2^unit. The magnitude is an unsigned i32 or i64, and
/// `sign` is 0 or Real::signBit.
Real roundToReal(IrBuilder &b, Lanes sign, Lanes magnitude, Lanes unit);

/// Rounds count * 2^unit, for a signed i32 or i64.
Real fromFixed(IrBuilder &b, Lanes count, Lanes unit);

/// How many times 2^unit goes into `real`, toward zero. It must fit `type`.
Lanes toFixed(Real real, Lanes::Operand unit, mlir::Type type);

// Zeros, infinities and NaN go through these as through IEEE 754's operations.
Real addReals(IrBuilder &b, Real left, Real right);
Real multiplyReals(IrBuilder &b, Real left, Real right);
Real divideReals(IrBuilder &b, Real left, Real right);
Real takeRemainder(IrBuilder &b, Real left, Real right);
Real takeSquareRoot(IrBuilder &b, Real real);

enum class Toward : uint8_t { Below, Above, Zero, NearestEven };
Real roundToWhole(IrBuilder &b, Real real, Toward direction);

/// One of these bits, as an i32.
enum Relation : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
Lanes compareReals(IrBuilder &b, Real left, Real right);

/// The result does not depend on the order of the operands: minus zero is below
/// zero, and all NaNs give the same NaN.
Real takeExtreme(IrBuilder &b, Real left, Real right, bool isMaximum);

/// A kernel's code sees reals as f32. These open and close one, at no cost once
/// posit-lower-to-integers has run.
Real openReal(IrBuilder &b, Lanes value);
Lanes closeReal(IrBuilder &b, Real real);

} // namespace pq::codegen

#endif // PQ_CODEGEN_REALS_REAL_H
