//===- Search.h - Finds the encoding of least squared error ---------------===//

#ifndef PQ_QUANTIZER_FIT_SEARCH_H
#define PQ_QUANTIZER_FIT_SEARCH_H

#include "quantizer/Numerics/Grid.h"
#include "quantizer/Plan/Request.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <limits>
#include <vector>

namespace pq::quantizer {

/// What a search may choose from.
struct SearchSpace {
  /// All of one width.
  std::vector<Grid> grids;
  ScaleKind scales = ScaleKind::Any;
  /// A grid with exact int16 kernels wins with up to this many times the noise.
  double fastAllowance = 1;
  bool allowsOffset = false;
  bool allowsGroups = false;
};

/// The posits of one width, with any es unless it is given.
std::vector<Grid> listPositGrids(unsigned width, std::optional<unsigned> es,
                                 Rounding rounding, bool flush);

/// Sums of squares, of values and of their rounding errors.
struct Energy {
  double signal = 0;
  double noise = 0;

  /// In dB. Absent for zeros.
  std::optional<double> getSqnr() const;
  double getNoiseRatio() const { return signal > 0 ? noise / signal : 0; }
};

/// Values beyond this many times the root mean square are outliers.
inline constexpr double outlierRatio = 4;

/// An encoding, with the error that it should give.
struct Fit {
  Encoding encoding;
  Energy all = {};
  /// Without the outliers, whose energy can hide a large error in all other
  /// values.
  Energy bulk = {};
};

struct ScaleFit {
  float scale = 1;
  double noise = std::numeric_limits<double>::infinity();
};

/// Scales are bf16 values, so that they take two bytes.
inline constexpr int scalesPerOctave = 128;

/// The scale that lies `steps` bf16 values above `scale`.
float moveScale(float scale, int steps);

/// Tries a scale in each octave around values of this root mean square and
/// peak, then every `stride`th scale near the best, as far as `kind` allows.
/// `getNoise` gives the error in units of the scale.
ScaleFit searchScale(ScaleKind kind, double rms, double peak, int stride,
                     llvm::function_ref<double(float scale)> getNoise);

/// The grid of `space` to use, given the noise of each.
const Grid &chooseGrid(const SearchSpace &space,
                       llvm::function_ref<double(const Grid &)> getNoise);

/// An encoding for values of which nothing is known.
Encoding getWideEncoding(const SearchSpace &space);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_FIT_SEARCH_H
