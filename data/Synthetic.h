//===- Synthetic.h - Samples for a model that comes with no data ----------===//

#ifndef PQ_DATA_SYNTHETIC_H
#define PQ_DATA_SYNTHETIC_H

#include "data/SampleSource.h"
#include "data/StateNames.h"
#include "dialect/NN/IR/TensorSpec.h"

#include <memory>

namespace pq::eval {

/// Unlabelled samples that are the same on every machine and every pass. Floats
/// are uniform in (0, 1] and 8-bit integers over their range. Wider integers,
/// which tend to be indices and masks, are 0 or 1. State starts as zeros.
std::unique_ptr<SampleSource>
makeSyntheticSamples(const Signature &signature, int64_t count,
                     uint64_t seed = 0, const StateNames &states = {});

} // namespace pq::eval

#endif // PQ_DATA_SYNTHETIC_H
