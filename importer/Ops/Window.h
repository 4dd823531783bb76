//===- Window.h - The attributes of ops that slide a window ---------------===//

#ifndef PQ_IMPORTER_OPS_WINDOW_H
#define PQ_IMPORTER_OPS_WINDOW_H

#include "importer/Convert/Node.h"

namespace pq::importer {

/// Where the windows lie, with one entry for each spatial axis.
struct Windows {
  Shape sizes;
  Shape strides;
  Shape dilations;
  Extents padsBefore;
  Extents padsAfter;
  Extents counts;
  llvm::StringRef autoPad;

  int64_t getSpan(size_t axis) const {
    return ((sizes[axis] - 1) * dilations[axis]) + 1;
  }
};

/// Checks that a list has `count` numbers, from `least` to a limit that keeps
/// their products within 64 bits.
mlir::LogicalResult checkWindowList(Node &node, llvm::StringRef name,
                                    llvm::ArrayRef<int64_t> values,
                                    size_t count, int64_t least);

/// Reads the attributes for windows of `sizes` along so many axes. It leaves
/// `counts` empty, and does not apply `autoPad`.
mlir::FailureOr<Windows>
readWindowAttributes(Node &node, llvm::ArrayRef<int64_t> sizes, size_t axes);

/// The same over axes of these `lengths`, with the `counts` and the pads that
/// `autoPad` implies.
mlir::FailureOr<Windows> readWindows(Node &node, llvm::ArrayRef<int64_t> sizes,
                                     llvm::ArrayRef<Extent> lengths,
                                     bool roundsUp = false);

/// The coordinate along one spatial axis of each tap of each window, as int64s
/// of shape (taps..., windows...). It may lie in the padding.
Tensor locateTaps(Node &node, const Windows &windows, size_t axis);

/// Where MaxPool finds each maximum, as an offset into its input.
Tensor findMaxima(Node &node, const Windows &windows, bool isColumnMajor);

/// The spatial sizes of the filter, which `kernel_shape` may repeat.
mlir::FailureOr<Shape> readFilterSizes(Node &node,
                                       llvm::ArrayRef<int64_t> filter);

} // namespace pq::importer

#endif // PQ_IMPORTER_OPS_WINDOW_H
