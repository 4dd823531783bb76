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

/// Those elements of a short list of integers that follow from the sizes and
/// from constants. It is empty for any other tensor.
llvm::SmallVector<std::optional<Extent>> findKnownElements(mlir::Value tensor);

/// An nn.sizes, or a constant if all of `values` are fixed.
mlir::Value createSizes(mlir::ImplicitLocOpBuilder &b,
                        mlir::RankedTensorType type,
                        llvm::ArrayRef<Extent> values);

} // namespace pq::importer

#endif // PQ_IMPORTER_FOLD_FOLDSIZES_H
