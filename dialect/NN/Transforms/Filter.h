//===- Filter.h - A contraction with constant weights, by rows ------------===//

#ifndef PQ_DIALECT_NN_TRANSFORMS_FILTER_H
#define PQ_DIALECT_NN_TRANSFORMS_FILTER_H

#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/Transforms/Levels.h"

namespace pq::nn {

/// The weights of a convolution or a matrix product: a row for each output
/// channel, and a column for each input channel of a group.
class Filter {
public:
  /// Nothing unless `op` has a constant weight with no batch, and a constant
  /// bias or none.
  static std::optional<Filter> of(mlir::Operation *op);

  mlir::Operation *getOp() const { return op; }
  int64_t countRows() const { return rows; }
  int64_t countColumns() const { return columns; }
  int64_t countGroups() const { return groups; }
  bool isDepthwise() const {
    return groups > 1 && groups == rows && columns == 1;
  }

  /// Whether some row or column is so small that it might be dead.
  bool hasFaintLine() const;

  /// Takes a level for each input channel, and gives one for each row. The
  /// functions below judge by these.
  Levels apply(Levels channels);

  /// Whether the column adds to the row's sum anything but a constant, that
  /// f32 might keep.
  bool matters(int64_t row, int64_t column) const;

  /// The row's bias, plus what these columns add to it if they do not matter.
  float getBias(int64_t row, llvm::ArrayRef<int64_t> absorbed = {}) const;

private:
  /// Sums over the taps of one row and column.
  struct Taps {
    double sum = 0;
    double norm = 0;
  };

  explicit Filter(mlir::Operation *op);
  Taps getTaps(int64_t row, int64_t column) const;
  const Level &getInput(int64_t row, int64_t column) const;
  Level applyRow(int64_t row);

  mlir::Operation *op;
  ConstantData weights;
  std::optional<ConstantData> bias;
  int64_t rows;
  int64_t columns;
  int64_t groups = 1;
  int64_t taps = 1;
  int64_t rowStride;
  int64_t columnStride;
  Levels inputs;
  /// For each row, a term under this is lost in the rounding of its sum.
  std::vector<double> limits;
};

/// Whether some tap of an nn.conv or an nn.pool lies outside its input.
template <typename WindowOp>
bool readsPadding(WindowOp op, llvm::ArrayRef<int64_t> window) {
  for (auto [axis, size] : llvm::enumerate(window)) {
    int64_t pad = op.getPads()[axis];
    int64_t last = ((getShape(op)[axis + 1] - 1) * op.getStrides()[axis]) +
                   ((size - 1) * op.getDilations()[axis]) - pad;
    if (pad > 0 || last >= getShape(op.getInput())[axis + 1])
      return true;
  }
  return false;
}

} // namespace pq::nn

#endif // PQ_DIALECT_NN_TRANSFORMS_FILTER_H
