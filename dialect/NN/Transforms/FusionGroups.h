//===- FusionGroups.h - Decides which ops share a kernel ------------------===//

#ifndef PQ_DIALECT_NN_TRANSFORMS_FUSIONGROUPS_H
#define PQ_DIALECT_NN_TRANSFORMS_FUSIONGROUPS_H

#include "mlir/IR/Block.h"
#include "llvm/ADT/DenseSet.h"

namespace pq::nn {

/// The ops whose results are stored. Every other op is computed inside the
/// kernels of the stored results that depend on it.
///
/// A kernel has at most one contraction, whose result reaches the stored one
/// through maps and reshapes alone, with no broadcast.
llvm::DenseSet<mlir::Operation *> chooseStoredOps(mlir::Block &network);

} // namespace pq::nn

#endif // PQ_DIALECT_NN_TRANSFORMS_FUSIONGROUPS_H
