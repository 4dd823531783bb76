//===- Scalar.h - Writes the body of an nn.map as arithmetic --------------===//

#ifndef PQ_IMPORTER_CONVERT_SCALAR_H
#define PQ_IMPORTER_CONVERT_SCALAR_H

#include "importer/Tensor.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace pq::importer {

/// One element within a map. Its operators emit the ops that suit its ONNX
/// type. A plain number takes the type of the other operand.
class Scalar {
public:
  Scalar(mlir::ImplicitLocOpBuilder &builder, mlir::Value value, DataType type)
      : builder(&builder), value(value), type(type) {}
  // NOLINTNEXTLINE(google-explicit-constructor): lets `x * 0.5` be written.
  Scalar(double number) : number(number) {}

  DataType getType() const { return type; }
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }

  /// The value as a tensor holds it, where a boolean is an i8.
  mlir::Value getStored() const;
  /// A boolean as an i1.
  mlir::Value getCondition() const;

  /// `other`, which takes this one's type if it is a plain number.
  Scalar adopt(Scalar other) const;
  /// An integer of this one's type, exact at every width.
  Scalar getInteger(int64_t integer) const;

  /// Applies an op whose operands and result have this one's type.
  template <typename Op, typename... Others>
  Scalar apply(Others... others) const {
    llvm::SmallVector<mlir::Value> operands = {getStored(),
                                               adopt(others).getStored()...};
    return {*builder, Op::create(*builder, operands[0].getType(), operands),
            type};
  }

  /// ONNX's Cast. A float beyond an integer type saturates, and NaN gives 0.
  /// A float of 8 bits overflows to its largest value if it `saturates`.
  Scalar castTo(DataType target, bool saturates = true) const;
  /// The same bits as a type of the same width, of 32 bits or more for a float.
  Scalar bitcastTo(DataType target) const;

  /// Gives both the type of the one that is not a plain number, or is a double.
  static void unify(Scalar &x, Scalar &y);

private:
  Scalar saturateTo(DataType target) const;
  Scalar narrowTo(DataType target, bool saturates) const;

  mlir::ImplicitLocOpBuilder *builder = nullptr;
  mlir::Value value;
  DataType type = DataType::Float32;
  double number = 0;
};

using Scalars = llvm::ArrayRef<Scalar>;

Scalar operator-(Scalar x);
Scalar operator+(Scalar x, Scalar y);
Scalar operator-(Scalar x, Scalar y);
Scalar operator*(Scalar x, Scalar y);
/// Integers round toward zero, and a divisor of 0 is a fault.
Scalar operator/(Scalar x, Scalar y);
/// The remainder of that division, with the sign of `x`.
Scalar operator%(Scalar x, Scalar y);

Scalar operator&(Scalar x, Scalar y);
Scalar operator|(Scalar x, Scalar y);
Scalar operator^(Scalar x, Scalar y);

Scalar operator<<(Scalar x, int bits);
/// It keeps the sign of a signed integer.
Scalar operator>>(Scalar x, int bits);

Scalar operator==(Scalar x, Scalar y);
Scalar operator!=(Scalar x, Scalar y);
Scalar operator<(Scalar x, Scalar y);
Scalar operator<=(Scalar x, Scalar y);
Scalar operator>(Scalar x, Scalar y);
Scalar operator>=(Scalar x, Scalar y);

Scalar select(Scalar condition, Scalar x, Scalar y);
/// `x` where `holds`, and elsewhere `fallback`, with a report of the fault.
Scalar guard(Scalar holds, Scalar x, Scalar fallback, nn::Fault fault);
/// NaN propagates through these two.
Scalar maximum(Scalar x, Scalar y);
Scalar minimum(Scalar x, Scalar y);
Scalar abs(Scalar x);
Scalar isNan(Scalar x);
/// A float to a known power, which is multiplied out if it is small.
Scalar power(Scalar x, double exponent);

inline Scalar sqrt(Scalar x) { return x.apply<mlir::math::SqrtOp>(); }
inline Scalar floor(Scalar x) { return x.apply<mlir::math::FloorOp>(); }
inline Scalar ceil(Scalar x) { return x.apply<mlir::math::CeilOp>(); }
inline Scalar roundToEven(Scalar x) {
  return x.apply<mlir::math::RoundEvenOp>();
}
inline Scalar exp(Scalar x) { return x.apply<mlir::math::ExpOp>(); }
inline Scalar expm1(Scalar x) { return x.apply<mlir::math::ExpM1Op>(); }
inline Scalar log(Scalar x) { return x.apply<mlir::math::LogOp>(); }
inline Scalar log1p(Scalar x) { return x.apply<mlir::math::Log1pOp>(); }
inline Scalar tanh(Scalar x) { return x.apply<mlir::math::TanhOp>(); }

} // namespace pq::importer

#endif // PQ_IMPORTER_CONVERT_SCALAR_H
