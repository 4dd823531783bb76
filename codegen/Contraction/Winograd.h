//===- Winograd.h - Winograd's convolution, exact in integers -------------===//
//
// A 3 x 3 convolution takes 16 products for a tile of 4 outputs, or 36 for one
// of 16 (Lavin and Gray, 2016). Here the weights' transform has no fractions.
// Those move to the sums' transform, which is scaled until it is whole. int32
// wraps without loss, so the scaled result is exact whenever it fits.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_CONTRACTION_WINOGRAD_H
#define PQ_CODEGEN_CONTRACTION_WINOGRAD_H

#include "codegen/Contraction/ContractionPlan.h"

namespace pq::codegen {

/// F(size x size, 3 x 3), with the points 0, 1, -1, infinity, and for a size of
/// 4 also 2 and -2.
struct Winograd {
  /// The side of a tile of outputs: 2 or 4.
  int64_t size;

  /// The side of a tile of inputs, and of every transformed tile.
  int64_t getSpan() const { return size + 2; }
  int64_t countPoints() const { return getSpan() * getSpan(); }

  /// The largest magnitude of inputs whose transforms all fit an int16.
  int64_t getLargestInput() const { return INT16_MAX / (size == 2 ? 4 : 100); }

  /// The sums come out times this power of two, and so lose as many bits.
  int getLostBits() const { return size == 2 ? 2 : 6; }

  /// Each takes and gives a square, row by row.
  llvm::SmallVector<Lanes> transformInputs(llvm::ArrayRef<Lanes> tile) const;
  llvm::SmallVector<Lanes> transformWeights(llvm::ArrayRef<Lanes> taps) const;
  llvm::SmallVector<Lanes> transformSums(llvm::ArrayRef<Lanes> points) const;

  bool admits(const ContractionShape &shape) const;

  /// The tiles that cover a band.
  int64_t countTiles(const ContractionShape &shape, int64_t bandRows) const;

  /// Into how few equal parts each segment's channels can be cut, at least
  /// `least`, so that no transform of a weight or a sum can overflow.
  std::optional<int64_t> findSafeParts(const ContractionPlan &plan,
                                       int64_t largestInput,
                                       int64_t least) const;

  /// The bytes of the transformed weights of so many output channels.
  int64_t countFilterBytes(const ContractionShape &shape,
                           int64_t columns) const {
    return countPoints() * shape.inputChannels * columns * 2;
  }

  /// Whether all weights are transformed once, and not for each band.
  bool keepsFilters(const ContractionPlan &plan, const VectorIsa &isa) const;

  /// The time of one image and group, in multiply-adds of int16.
  double estimateTime(const ContractionPlan &plan, const VectorIsa &isa) const;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_WINOGRAD_H
