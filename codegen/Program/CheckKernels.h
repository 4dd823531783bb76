//===- CheckKernels.h - What code generation demands of a network ---------===//

#ifndef PQ_CODEGEN_PROGRAM_CHECKKERNELS_H
#define PQ_CODEGEN_PROGRAM_CHECKKERNELS_H

#include "codegen/Target/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::codegen {

/// Reports a diagnostic unless `entry` is made of constants, conversions and
/// kernels of `nn` ops, on tensors that `target` can address.
mlir::LogicalResult checkKernels(mlir::func::FuncOp entry,
                                 const Target &target);

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_CHECKKERNELS_H
