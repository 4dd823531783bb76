//===- Probes.h - Calibration samples, made louder and quieter ------------===//

#ifndef PQ_DRIVER_PLANNING_PROBES_H
#define PQ_DRIVER_PLANNING_PROBES_H

#include "data/SampleSource.h"
#include "dialect/NN/IR/TensorSpec.h"
#include "quantizer/Measure/CalibrationSet.h"

namespace pq::driver {

/// Whole numbers and pictures stay as they are, since their range is fixed; if
/// that leaves nothing to change, the result is empty.
std::vector<eval::Sample> applyProbe(quantizer::Probe probe,
                                     llvm::ArrayRef<eval::Sample> samples,
                                     const Signature &signature);

} // namespace pq::driver

#endif // PQ_DRIVER_PLANNING_PROBES_H
