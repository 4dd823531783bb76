//===- RecordedPlan.h - A contraction's plan in the IR --------------------===//

#ifndef PQ_CODEGEN_CONTRACTION_RECORDEDPLAN_H
#define PQ_CODEGEN_CONTRACTION_RECORDEDPLAN_H

#include "codegen/Contraction/ContractionPlan.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::codegen {

/// Those that are planned beforehand. A posit unit has no tiles, and attention
/// plans the blocks that it cuts.
llvm::SmallVector<mlir::Operation *> findContractions(mlir::func::FuncOp entry,
                                                      const Target &target);

void recordPlan(mlir::Operation *contraction, const ContractionPlan &plan);

/// The plan that is recorded, or else a new one.
ContractionPlan getPlan(mlir::Operation *contraction, const Target &target);

/// Reports a diagnostic unless each of them has a plan that fits it and the
/// target, and has its weights packed if they `arePacked` by now.
mlir::LogicalResult checkPlans(mlir::func::FuncOp entry, const Target &target,
                               bool arePacked);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_RECORDEDPLAN_H
