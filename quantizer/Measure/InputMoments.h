//===- InputMoments.h - What a contraction's weights multiply -------------===//

#ifndef PQ_QUANTIZER_MEASURE_INPUTMOMENTS_H
#define PQ_QUANTIZER_MEASURE_INPUTMOMENTS_H

#include "llvm/ADT/ArrayRef.h"

#include <optional>
#include <vector>

namespace pq::quantizer {

/// The moments of the inputs of a weight's columns, for each group of a
/// convolution in turn. The second moments are GPTQ's Hessian, in units of
/// their mean.
struct InputMoments {
  /// Columns whose products with each other are known.
  struct Block {
    /// The columns, by rising importance.
    std::vector<int64_t> order;
    /// The Cholesky factor of their damped second moments, column-major.
    std::vector<float> factor;
  };

  /// That mean.
  double unit = 1;
  /// What the second moments are taken about; zeros unless they are centred.
  std::vector<float> means;
  /// The sum of their squares.
  double meanEnergy = 0;
  /// The damped second moment of each column.
  std::vector<float> importance;
  std::vector<std::vector<Block>> groups;
};

/// Sums the products of a stream of input vectors, in constant memory.
class MomentSums {
public:
  /// The columns of a group are cut into blocks of at most `maxBlock`.
  MomentSums(int64_t groups, int64_t columns, int64_t maxBlock);

  /// Returns zeros, for the caller to fill with the next vector of all groups.
  llvm::MutableArrayRef<float> append();

  /// Absent if the vectors were too few, all zeros or not finite. Centred
  /// moments suit a layer whose bias takes up the mean error.
  std::optional<InputMoments> finish(bool centred);

private:
  struct Sums {
    /// Among the columns of all groups.
    int64_t first;
    int64_t size;
    /// The lower triangle, column-major.
    std::vector<float> products;
  };

  void flush();
  void convertToMoments(Sums &sums, llvm::ArrayRef<float> centre) const;

  int64_t groups;
  int64_t columns;
  std::vector<Sums> blocks;
  std::vector<float> pending;
  int64_t count = 0;
  /// Subtracted from each vector, so that a large mean does not swamp the sums.
  std::vector<float> origin;
  std::vector<double> totals;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_INPUTMOMENTS_H
