//===- FusionGroups.h - Decides which ops share a kernel ------------------===//

#ifndef PQ_DIALECT_NN_TRANSFORMS_FUSIONGROUPS_H
#define PQ_DIALECT_NN_TRANSFORMS_FUSIONGROUPS_H

#include "mlir/IR/Block.h"
#include "llvm/ADT/DenseSet.h"

namespace pq::nn {

/// The ops whose results are stored. Every other op is computed inside the
/// kernels of the stored results that depend on it.
///
/// A kernel that is already formed is stored, and takes in only views.
llvm::DenseSet<mlir::Operation *> chooseStoredOps(mlir::Block &network);

} // namespace pq::nn

#endif // PQ_DIALECT_NN_TRANSFORMS_FUSIONGROUPS_H
