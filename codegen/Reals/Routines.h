//===- Routines.h - Integer code that all kernels share -------------------===//

#ifndef PQ_CODEGEN_REALS_ROUTINES_H
#define PQ_CODEGEN_REALS_ROUTINES_H

#include "codegen/Reals/Real.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/SymbolTable.h"

namespace pq::codegen {

/// Starts the name of each routine. They read and write no memory.
inline constexpr llvm::StringLiteral routinePrefix = "real.";

/// The bits of Relation for which `predicate` holds.
int getRelations(mlir::arith::CmpFPredicate predicate);

/// Keeps one function of each name for scalars, and one for a register of
/// lanes. A model's code then grows by a call for each operation, and not by
/// its body.
class Routines {
public:
  using Values = llvm::SmallVector<Lanes, 4>;
  using Body = llvm::function_ref<Values(llvm::ArrayRef<Lanes>)>;

  Routines(IrBuilder &b, mlir::Operation *module, int64_t registerLanes)
      : b(b), symbols(module), registerLanes(registerLanes) {}

  IrBuilder &getBuilder() { return b; }

  /// Applies `body`, which works lane by lane, to arguments of one shape.
  Values call(const llvm::Twine &name, llvm::ArrayRef<Lanes> arguments,
              Body body);

  Real call(const llvm::Twine &name, Real operand,
            llvm::function_ref<Real(Real)> body);
  Real call(const llvm::Twine &name, Real left, Real right,
            llvm::function_ref<Real(Real, Real)> body);

  Real add(Real left, Real right);
  Real subtract(Real left, Real right) { return add(left, right.negate()); }
  Real multiply(Real left, Real right);
  Real divide(Real left, Real right);
  Real squareRoot(Real real);
  Real roundToWhole(Real real, Toward direction);
  Real fromFixed(Lanes count, Lanes unit);
  /// Whether the operands stand in any of the `relations`.
  Lanes compare(Real left, Real right, int relations);

private:
  Values callOnce(const llvm::Twine &name, llvm::ArrayRef<Lanes> arguments,
                  Body body);
  Lanes takePart(Lanes vector, int64_t first, int64_t lanes);
  Lanes joinParts(llvm::ArrayRef<Lanes> parts, int64_t lanes);

  IrBuilder &b;
  mlir::SymbolTable symbols;
  int64_t registerLanes;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_REALS_ROUTINES_H
