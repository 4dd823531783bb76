//===- DeadOps.h - Removes what a rewrite left unused ---------------------===//

#ifndef PQ_DIALECT_NN_TRANSFORMS_DEADOPS_H
#define PQ_DIALECT_NN_TRANSFORMS_DEADOPS_H

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace pq::nn {

inline void eraseDeadOps(mlir::Block &block) {
  for (mlir::Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (mlir::isOpTriviallyDead(&op))
      op.erase();
}

} // namespace pq::nn

#endif // PQ_DIALECT_NN_TRANSFORMS_DEADOPS_H
