//===- DoubleFunctions.h - Functions of f64 as plain arithmetic -----------===//

#ifndef PQ_CODEGEN_REALS_DOUBLEFUNCTIONS_H
#define PQ_CODEGEN_REALS_DOUBLEFUNCTIONS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace pq::codegen {

/// Replaces each op on f64 that LLVM might leave to libm with a call of a
/// routine. Those need only the basic operations, which are the same in an FPU
/// and in integers, so every target gives the same bits. Returns the routines.
llvm::SmallVector<mlir::func::FuncOp>
expandDoubleFunctions(mlir::ModuleOp module);

} // namespace pq::codegen

#endif // PQ_CODEGEN_REALS_DOUBLEFUNCTIONS_H
