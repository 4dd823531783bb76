//===- FoldSizes.h - Arithmetic on shapes that vary -----------------------===//

#ifndef PQ_IMPORTER_FOLD_FOLDSIZES_H
#define PQ_IMPORTER_FOLD_FOLDSIZES_H

#include "importer/Tensor.h"

namespace pq::importer {

/// A constant or an nn.sizes in place of `op`, if its result is a short list
/// that follows from the sizes alone. Otherwise null.
mlir::Value foldSizes(mlir::Operation *op);

/// The elements of an nn.sizes, or of floats that are whole multiples of sizes.
std::optional<Extents> findSizes(mlir::Value tensor);

/// An nn.sizes, or a constant if all of `values` are fixed.
mlir::Value createSizes(mlir::ImplicitLocOpBuilder &b,
                        mlir::RankedTensorType type,
                        llvm::ArrayRef<Extent> values);

} // namespace pq::importer

#endif // PQ_IMPORTER_FOLD_FOLDSIZES_H
