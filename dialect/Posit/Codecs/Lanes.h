//===- Lanes.h - Writes elementwise IR as expressions ---------------------===//

#ifndef PQ_DIALECT_POSIT_CODECS_LANES_H
#define PQ_DIALECT_POSIT_CODECS_LANES_H

#include "mlir/IR/Builders.h"

namespace pq {

/// A scalar or a vector, with operators that emit `arith` ops. Integers are
/// read as signed. A scalar beside a vector is broadcast, and a C++ number
/// takes the type of the other side.
///
/// C++ leaves the order of a call's arguments open, so give each expression at
/// most one operand that emits ops, if the order of the IR matters.
class Lanes {
public:
  /// The right side of an operator.
  class Operand {
  public:
    Operand(mlir::Value value) : value(value) {}
    Operand(const Lanes &lanes) : value(lanes.value) {}
    Operand(int number) : integer(number), real(number) {}
    Operand(int64_t number)
        : integer(number), real(static_cast<double>(number)) {}
    Operand(double number) : real(number) {}

  private:
    friend class Lanes;
    mlir::Value value;
    int64_t integer = 0;
    double real = 0;
  };

  Lanes(mlir::ImplicitLocOpBuilder &b, mlir::Value value)
      : builder(&b), value(value) {}

  operator mlir::Value() const { return value; }
  mlir::Type getType() const { return value.getType(); }
  mlir::Type getElementType() const;
  bool isFloat() const { return getElementType().isFloat(); }
  /// The number of lanes; 1 for a scalar.
  int64_t size() const;

  /// `operand` with this type and shape, if it is a number or a scalar.
  Lanes like(Operand operand) const;
  /// Makes a vector of a scalar, unless `count` is 1.
  Lanes broadcast(int64_t count) const;
  /// `count` lanes from `first` on; those past the end are poison.
  Lanes slice(int64_t first, int64_t count) const;

  /// Sign-extends, truncates or rounds to another element type.
  Lanes to(mlir::Type element) const;
  Lanes bitcast(mlir::Type element) const;

  Lanes operator+(Operand other) const;
  Lanes operator-(Operand other) const;
  Lanes operator*(Operand other) const;
  Lanes operator/(Operand other) const;
  Lanes operator&(Operand other) const;
  Lanes operator|(Operand other) const;
  Lanes operator<<(Operand other) const;
  /// A logical shift.
  Lanes operator>>(Operand other) const;
  /// An arithmetic shift to the right.
  Lanes shiftSigned(Operand other) const;
  Lanes operator<(Operand other) const;
  Lanes operator>(Operand other) const;
  Lanes equals(Operand other) const;
  /// NaN propagates; the sign of a zero is left open.
  Lanes max(Operand other) const;
  Lanes min(Operand other) const;
  /// The same for floats, but poison for NaN, which on some machines is
  /// quicker.
  Lanes maxOfNumbers(Operand other) const;
  Lanes minOfNumbers(Operand other) const;
  Lanes unsignedMax(Operand other) const;
  Lanes unsignedMin(Operand other) const;
  Lanes abs() const;
  /// This times `factor` plus `addend`, rounded once.
  Lanes fma(Operand factor, Operand addend) const;
  /// `replacement` where `condition` holds, and this elsewhere.
  Lanes unless(Lanes condition, Operand replacement) const;

  template <typename Op>
  Lanes apply() const {
    return {*builder, Op::create(*builder, value)};
  }

private:
  template <typename Op, typename... Leading>
  Lanes binary(Operand other, Leading... leading) const;

  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

/// `element`, or a container of it shaped like `type`.
mlir::Type withElementType(mlir::Type type, mlir::Type element);

} // namespace pq

#endif // PQ_DIALECT_POSIT_CODECS_LANES_H
