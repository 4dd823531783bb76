//===- Ranges.h - What a graph shows of an integer ------------------------===//

#ifndef PQ_IMPORTER_FOLD_RANGES_H
#define PQ_IMPORTER_FOLD_RANGES_H

#include "importer/Tensor.h"

namespace pq::importer {

/// An element of a tensor, by its row-major offset.
using Element = std::pair<mlir::Value, int64_t>;

/// Follows an integer back through views and widening casts, as far as that can
/// be done, so that two copies of it compare equal.
Element findSource(Element element);

/// What no element of a tensor of signed integers exceeds, if the graph shows a
/// modest limit.
std::optional<int64_t> findUpperBound(mlir::Value tensor);

} // namespace pq::importer

#endif // PQ_IMPORTER_FOLD_RANGES_H
