//===- Predicate.h - Silences the faults of code that is not taken --------===//

#ifndef PQ_IMPORTER_CONVERT_PREDICATE_H
#define PQ_IMPORTER_CONVERT_PREDICATE_H

#include "importer/Tensor.h"

namespace pq::importer {

/// Rewrites the ops that follow `last` in its block, so that they report no
/// fault unless the scalar boolean `isTaken` holds.
void predicateFaultsAfter(mlir::Operation *last, Tensor isTaken);

} // namespace pq::importer

#endif // PQ_IMPORTER_CONVERT_PREDICATE_H
