//===- WeightMatrix.h - A weight, as one row for each channel -------------===//

#ifndef PQ_QUANTIZER_NUMERICS_WEIGHTMATRIX_H
#define PQ_QUANTIZER_NUMERICS_WEIGHTMATRIX_H

#include "llvm/ADT/ArrayRef.h"

#include <optional>
#include <vector>

namespace pq::quantizer {

/// A row keeps the order that its elements have in the tensor.
class WeightMatrix {
public:
  /// With no `channelAxis`, the whole tensor is one row.
  WeightMatrix(llvm::ArrayRef<float> tensor, llvm::ArrayRef<int64_t> shape,
               std::optional<int64_t> channelAxis);

  int64_t getRows() const { return rows; }
  int64_t getColumns() const { return outer * inner; }

  llvm::MutableArrayRef<float> getRow(int64_t row) {
    return llvm::MutableArrayRef(values).slice(row * getColumns(),
                                               getColumns());
  }
  llvm::ArrayRef<float> getRow(int64_t row) const {
    return llvm::ArrayRef(values).slice(row * getColumns(), getColumns());
  }

  /// Multiplies each equal run of columns by 2 to the power `times * shift`.
  void shift(llvm::ArrayRef<int> shifts, int times);

  /// The elements in the tensor's order.
  std::vector<float> toTensor() const;

private:
  /// The elements before the channel axis, along it, and after it.
  int64_t outer = 1;
  int64_t rows = 1;
  int64_t inner;
  std::vector<float> values;
};

/// Swaps the first two axes of a row-major array of three.
std::vector<float> swapAxes(llvm::ArrayRef<float> values, int64_t first,
                            int64_t second);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_NUMERICS_WEIGHTMATRIX_H
