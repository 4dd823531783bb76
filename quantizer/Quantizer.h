//===- Quantizer.h - Chooses a plan for a network, and applies it ---------===//

#ifndef PQ_QUANTIZER_QUANTIZER_H
#define PQ_QUANTIZER_QUANTIZER_H

#include "quantizer/Plan.h"
#include "quantizer/Request.h"
#include "quantizer/Runner.h"

#include "mlir/IR/BuiltinOps.h"

namespace pq::quantizer {

/// Chooses a format for each stored tensor of a fused FP32 network. `runner` is
/// null where there is no calibration data, and is not run if activations stay
/// f32. The caller fills in the plan's `name` and `model`.
llvm::Expected<Plan> choosePlan(mlir::ModuleOp module, const Request &request,
                                Runner *runner);

/// Rewrites a fused FP32 network to store its tensors as `plan` says. Kernels
/// keep their order and names. A plan that does not fit changes nothing.
llvm::Error applyPlan(mlir::ModuleOp module, const Plan &plan);

/// Checks that posits are converted only as kernels load and store them, and
/// reports each fault as a diagnostic.
mlir::LogicalResult verifyBoundaries(mlir::ModuleOp module);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_QUANTIZER_H
