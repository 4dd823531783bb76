//===- Probes.h - Calibration samples, made louder and quieter ------------===//

#ifndef PQ_TOOLS_DRIVER_PROBES_H
#define PQ_TOOLS_DRIVER_PROBES_H

#include "dialect/NN/IR/TensorSpec.h"
#include "eval/Data/SampleSource.h"

namespace pq::driver {

/// Multiplies the inputs' deviations from their means by `gain`. Whole numbers
/// and pictures stay as they are, since their range is fixed; if that leaves
/// nothing to change, the result is empty.
std::vector<eval::Sample> makeProbes(llvm::ArrayRef<eval::Sample> samples,
                                     const Signature &signature, double gain);

} // namespace pq::driver

#endif // PQ_TOOLS_DRIVER_PROBES_H
