//===- SoftDouble.h - IEEE 754's operations on f64, in integers -----------===//

#ifndef PQ_CODEGEN_REALS_SOFTDOUBLE_H
#define PQ_CODEGEN_REALS_SOFTDOUBLE_H

#include "codegen/Reals/Routines.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace pq::codegen {

/// Emits calls of shared routines, a lane at a time. A double is its bit
/// pattern, as an i64. Results round to nearest even, as an FPU's do.
class SoftDouble {
public:
  SoftDouble(IrBuilder &b, mlir::Operation *module)
      : b(b), routines(b, module, /*registerLanes=*/1) {}

  /// The bits of the result of `op`, or null unless it is a basic op on f64.
  mlir::Value compute(mlir::Operation *op,
                      llvm::function_ref<Lanes(mlir::Value)> getBits);

  /// As C's fmod.
  Lanes remainder(Lanes left, Lanes right);
  Lanes roundToWhole(Lanes bits, Toward direction);
  Lanes fromInteger(Lanes integer, bool isSigned);

private:
  Lanes add(Lanes left, Lanes right);
  Lanes multiply(Lanes left, Lanes right);
  Lanes divide(Lanes left, Lanes right);
  Lanes squareRoot(Lanes bits);
  /// Toward zero. The result must fit 64 bits, with a sign or without.
  Lanes toInteger(Lanes bits);
  /// Whether the operands stand in any of the `relations`.
  Lanes compare(Lanes left, Lanes right, int relations);
  /// NaN propagates.
  Lanes takeExtreme(Lanes left, Lanes right, bool isMaximum);
  Lanes call(const llvm::Twine &name, llvm::ArrayRef<Lanes> arguments,
             llvm::function_ref<Lanes(llvm::ArrayRef<Lanes>)> body);

  IrBuilder &b;
  Routines routines;
};

/// Replaces each op on f64 that LLVM might leave to libm with a call of a
/// routine. Those need only the basic operations, which are the same in an FPU
/// and in integers, so every target gives the same bits. Returns the routines.
llvm::SmallVector<mlir::func::FuncOp>
expandDoubleFunctions(mlir::ModuleOp module);

} // namespace pq::codegen

#endif // PQ_CODEGEN_REALS_SOFTDOUBLE_H
