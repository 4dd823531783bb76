//===- MathExpansions.h - Math ops as plain arithmetic --------------------===//

#ifndef PQ_CODEGEN_LOWERING_MATHEXPANSIONS_H
#define PQ_CODEGEN_LOWERING_MATHEXPANSIONS_H

#include "codegen/Target/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace pq::codegen {

/// Adds patterns for every math op that LLVM would turn into a library call.
mlir::LogicalResult expandMath(mlir::ModuleOp module, const Target &target);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOWERING_MATHEXPANSIONS_H
