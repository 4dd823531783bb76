//===- KnownIndices.h - What constant indices allow at import -------------===//

#ifndef PQ_IMPORTER_FOLD_KNOWNINDICES_H
#define PQ_IMPORTER_FOLD_KNOWNINDICES_H

#include "importer/Tensor.h"

namespace pq::importer {

/// Refuses a gather or a scatter with an index that is known to be out of
/// range. Other ops pass.
llvm::Error checkIndices(mlir::Operation *op);

/// A slice that reads what `gather` does, if its indices are constant and
/// evenly spaced. Otherwise null.
mlir::Value createEqualSlice(nn::GatherOp gather);

} // namespace pq::importer

#endif // PQ_IMPORTER_FOLD_KNOWNINDICES_H
