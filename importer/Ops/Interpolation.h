//===- Interpolation.h - Where a resized axis reads its input -------------===//

#ifndef PQ_IMPORTER_OPS_INTERPOLATION_H
#define PQ_IMPORTER_OPS_INTERPOLATION_H

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace pq::importer {

/// The attributes of Resize, with ONNX's names for the choices.
struct Interpolation {
  llvm::StringRef mode;
  llvm::StringRef coordinates;
  llvm::StringRef rounding;
  double cubicCoefficient = 0;
  bool excludesOutside = false;
  bool antialiases = false;

  bool crops() const { return coordinates == "tf_crop_and_resize"; }
};

struct ResizedAxis {
  int64_t axis;
  int64_t inputLength;
  int64_t length = 0;
  /// The input's length times the scale, before it is made whole.
  double exactLength = 0;
  /// The part to crop, as fractions of the input.
  double start = 0;
  double end = 1;
};

/// One term of the weighted sum, with an entry for each output position.
struct Tap {
  std::vector<int64_t> sources;
  std::vector<double> weights;
};

/// The taps that have weight somewhere. Their sources lie within the input.
std::vector<Tap> computeTaps(const Interpolation &how, const ResizedAxis &axis);

/// For each output position, 1 if a crop puts it outside the input, or else 0.
std::vector<int64_t> findOutside(const Interpolation &how,
                                 const ResizedAxis &axis);

} // namespace pq::importer

#endif // PQ_IMPORTER_OPS_INTERPOLATION_H
