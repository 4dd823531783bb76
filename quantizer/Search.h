//===- Search.h - Finds the assignment of least squared error -------------===//

#ifndef PQ_QUANTIZER_SEARCH_H
#define PQ_QUANTIZER_SEARCH_H

#include "quantizer/Assignment.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <limits>
#include <optional>

namespace pq::quantizer {

/// What a search must hold fixed.
struct SearchSpace {
  unsigned width = 8;
  std::optional<unsigned> es;
  Rounding rounding = Rounding::Nearest;
  bool flush = true;
};

/// Sums of squares, of values and of their rounding errors.
struct Energy {
  double signal = 0;
  double noise = 0;

  /// Absent for zeros.
  std::optional<double> getDb() const;
};

/// Values beyond this many times the root mean square are outliers.
inline constexpr double outlierRatio = 4;

/// An assignment, with the error that it should give.
struct Fit {
  Assignment assignment;
  Energy all = {};
  /// Without the outliers, which can hide the ruin of every other value.
  Energy bulk = {};
};

struct ScaleFit {
  float scale = 1;
  double noise = std::numeric_limits<double>::infinity();
};

/// Scales are bf16 values, so that they take two bytes.
inline constexpr int scalesPerOctave = 128;

/// Tries a scale in each octave around values of this root mean square and
/// peak, then every `stride`th scale near the best. `getNoise` gives the error
/// in units of the scale.
ScaleFit searchScale(double rms, double peak, int stride,
                     llvm::function_ref<double(float scale)> getNoise);

/// The format of `space` to use, given the noise of each.
PositFormat chooseFormat(const SearchSpace &space,
                         llvm::function_ref<double(PositFormat)> getNoise);

/// An assignment for values of which nothing is known.
Assignment getWideAssignment(const SearchSpace &space);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_SEARCH_H
