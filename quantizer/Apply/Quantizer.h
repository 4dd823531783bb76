//===- Quantizer.h - Applies a plan to a network, and checks it -----------===//

#ifndef PQ_QUANTIZER_APPLY_QUANTIZER_H
#define PQ_QUANTIZER_APPLY_QUANTIZER_H

#include "quantizer/Plan/Plan.h"

#include "mlir/IR/BuiltinOps.h"

namespace pq::quantizer {

/// Rewrites a fused FP32 network to store its tensors as `plan` says. Kernels
/// keep their order and names. A plan that does not fit changes nothing.
llvm::Error applyPlan(mlir::ModuleOp module, const Plan &plan);

/// Drops the entries of tensors that `module` lacks, and keeps those that have
/// no entry in fp32, with `note`. Returns whether there were any.
bool completePlan(mlir::ModuleOp module, Plan &plan, llvm::StringRef note);

/// Does so where a plan was saved for other kernels than its model now has.
bool migratePlan(mlir::ModuleOp module, Plan &plan);

/// Checks that posits are converted only as kernels load and store them, and
/// reports each fault as a diagnostic.
mlir::LogicalResult verifyBoundaries(mlir::ModuleOp module);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_APPLY_QUANTIZER_H
