//===- Patches.h - The vectors that a contraction multiplies --------------===//

#ifndef PQ_QUANTIZER_MEASURE_PATCHES_H
#define PQ_QUANTIZER_MEASURE_PATCHES_H

#include "dialect/NN/IR/Extent.h"
#include "dialect/NN/IR/NNOps.h"

#include <random>

namespace pq::quantizer {

/// Reads a contraction's input as one patch for each position of its result. A
/// patch goes by input channel and then by tap, as a row of weights does.
class Patches {
public:
  /// Each input channel is multiplied by 2 to the power of its shift, if any.
  Patches(mlir::Operation *contraction, llvm::ArrayRef<int> shifts);

  /// Comes before the patches of each sample.
  void setSizes(llvm::ArrayRef<int64_t> sizes);
  int64_t getCount() const { return count; }
  int64_t getGroups() const { return groups; }
  /// The length of one group's part of a patch.
  int64_t getColumns() const { return std::ssize(factors) / groups * taps; }

  /// Leaves the elements of `patch` that are padding alone.
  void read(const float *input, int64_t position,
            llvm::MutableArrayRef<float> patch) const;

private:
  struct Axis {
    int64_t input;
    int64_t output;
    int64_t window;
    int64_t stride;
    int64_t dilation;
    int64_t pad;
  };

  /// The input position under a tap, or -1 for padding.
  int64_t locate(int64_t position, int64_t tap) const;

  llvm::ArrayRef<Extent> inputExtents;
  llvm::ArrayRef<Extent> outputExtents;
  /// The innermost first; none for a matrix product.
  llvm::SmallVector<Axis, 3> axes;
  std::vector<float> factors;
  int64_t count = 0;
  int64_t groups = 1;
  int64_t taps = 1;
};

/// Spreads `wanted` patches over so many samples.
class PatchPicker {
public:
  PatchPicker(int64_t wanted, int64_t samples)
      : wanted(wanted), samples(samples) {}

  /// The positions to read in the next sample, which has `total`.
  std::vector<int64_t> pick(int64_t total);

private:
  int64_t wanted;
  int64_t samples;
  int64_t seen = 0;
  std::minstd_rand random;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_PATCHES_H
