//===- LowerToIntegers.h - Gives float ops an integer form ----------------===//

#ifndef PQ_CODEGEN_LOWERING_LOWERTOINTEGERS_H
#define PQ_CODEGEN_LOWERING_LOWERTOINTEGERS_H

#include "codegen/Target/VectorIsa.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::codegen {

/// Does what posit-lower-to-integers does, to some functions of `module`.
void lowerToIntegers(mlir::ModuleOp module,
                     llvm::ArrayRef<mlir::func::FuncOp> functions,
                     const VectorIsa &isa);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOWERING_LOWERTOINTEGERS_H
