//===- ScaleStream.h - The scale of each element of a tensor --------------===//

#ifndef PQ_QUANTIZER_PLAN_SCALESTREAM_H
#define PQ_QUANTIZER_PLAN_SCALESTREAM_H

#include "quantizer/Plan/Assignment.h"

#include <array>
#include <utility>

namespace pq::quantizer {

/// Hands out `scale * 2^shift` for every element in order, a block at a time,
/// so that the loops over elements are flat whatever the scales' layout.
class ScaleStream {
public:
  static constexpr size_t blockSize = 1024;

  /// Takes the index of a block's first element, and its elements' scales.
  using Visitor = llvm::function_ref<void(size_t, llvm::ArrayRef<float>)>;

  ScaleStream(const Assignment &assignment, llvm::ArrayRef<int64_t> fullShape);

  void run(size_t size, Visitor visitor);

private:
  int64_t countScales(size_t axis) const {
    return assignment.scaleShape.empty() ? 1 : assignment.scaleShape[axis];
  }
  bool hasShifts(size_t axis) const {
    return !powers.empty() && std::cmp_equal(axis, assignment.shiftAxis);
  }
  void walk(size_t axis, int64_t outerScale, float outerPower);
  void repeatRow(size_t size);
  void append(float scale);
  void flush();

  const Assignment &assignment;
  /// Without the last axes, along which nothing changes.
  llvm::ArrayRef<int64_t> shape;
  Visitor visit;
  std::vector<float> powers;
  /// The elements in those last axes.
  size_t runLength = 1;
  std::array<float, blockSize> block{};
  size_t filled = 0;
  size_t visited = 0;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_PLAN_SCALESTREAM_H
