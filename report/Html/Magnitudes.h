//===- Magnitudes.h - Where a tensor's values lie in its format -----------===//

#ifndef PQ_REPORT_HTML_MAGNITUDES_H
#define PQ_REPORT_HTML_MAGNITUDES_H

#include "quantizer/Plan/Plan.h"

namespace pq::report {

/// Counts magnitudes as a tensor's format sees them: after its scales, shifts
/// and offset. So one curve of precision serves all its channels.
struct Magnitudes {
  static constexpr int binsPerOctave = 2;

  /// `elements` are all of one sample of `tensor`.
  void add(const quantizer::TensorPlan &tensor, llvm::ArrayRef<float> elements);

  /// Bin `i` starts at 2^(i / binsPerOctave). None is empty.
  std::map<int, int64_t> bins;
  int64_t values = 0;
  /// In no bin: zero is exact in every format, and no posit is infinite.
  int64_t zeros = 0;
  int64_t nonFinite = 0;
  /// Those beyond maxpos.
  int64_t clipped = 0;
};

} // namespace pq::report

#endif // PQ_REPORT_HTML_MAGNITUDES_H
