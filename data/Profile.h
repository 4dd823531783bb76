//===- Profile.h - What is remembered of the calibration data -------------===//

#ifndef PQ_DATA_PROFILE_H
#define PQ_DATA_PROFILE_H

#include "data/Ranges.h"
#include "data/StateNames.h"

#include <array>

namespace pq::eval {

/// Random projections of a sample. Unlike a hash, they survive the rounding of
/// a copy in float16 or in decimal.
using Fingerprint = std::array<float, 4>;

struct DataProfile {
  int64_t samples = 0;
  /// Of each input that measures something: no state, and no integer wider than
  /// 16 bits, which tends to be an index.
  Ranges ranges = {};
  /// Of all samples, or of some that are spread over a large set. Sorted. They
  /// give samples away, and so are never written to a file.
  std::vector<Fingerprint> fingerprints = {};

  static llvm::Expected<DataProfile> measure(SampleSource &source,
                                             const Signature &signature,
                                             const StateNames &states);
};

struct DataFindings {
  /// Whether every sample is one that calibration saw.
  bool isCalibrationData = false;
  std::vector<std::string> warnings = {};
};

/// Looks for samples that lie far outside the range of the `calibration` data,
/// or that repeat it, if it has fingerprints.
llvm::Expected<DataFindings>
compareWithCalibration(SampleSource &source, const Signature &signature,
                       const StateNames &states,
                       const DataProfile &calibration);

} // namespace pq::eval

#endif // PQ_DATA_PROFILE_H
