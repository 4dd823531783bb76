//===- RealFunctions.h - Elementary functions by integer polynomials ------===//

#ifndef PQ_CODEGEN_REALS_REALFUNCTIONS_H
#define PQ_CODEGEN_REALS_REALFUNCTIONS_H

#include "codegen/Reals/Routines.h"

namespace pq::codegen {

/// Each is a routine, and is within about 2^-26 of the exact value, relatively.
class RealFunctions {
public:
  explicit RealFunctions(Routines &routines)
      : routines(routines), b(routines.getBuilder()) {}

  Real exp(Real operand);
  Real expm1(Real operand);
  Real log(Real operand);
  Real log1p(Real operand);
  /// The error grows with the logarithm of the result.
  Real pow(Real base, Real exponent);
  Real tanh(Real operand);
  Real erf(Real operand);
  /// Near a zero other than 0, the error is absolute.
  Real sin(Real operand);
  Real cos(Real operand);
  Real atan(Real operand);
  Real asin(Real operand);
  Real acos(Real operand);

private:
  Real add(Real left, double right);
  Real multiplyByFixed(Real left, Lanes right);
  Real timesSeries(Real x, Real variable, llvm::ArrayRef<double> series);
  Lanes countTurns(Real angle);
  Real sinOfTurns(Lanes turns);

  Routines &routines;
  IrBuilder &b;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_REALS_REALFUNCTIONS_H
