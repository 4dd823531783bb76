//===- Centring.h - Shifts that gather channels at an offset --------------===//

#ifndef PQ_QUANTIZER_MEASURE_CENTRING_H
#define PQ_QUANTIZER_MEASURE_CENTRING_H

#include "quantizer/Measure/ChannelSizes.h"

namespace pq::quantizer {

/// Moves `shifts` so that one offset lies amid the values of every channel.
/// `gains` say what each channel's errors cost.
void centreChannels(const ChannelSizes &seen, llvm::ArrayRef<double> gains,
                    llvm::MutableArrayRef<int> shifts);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_CENTRING_H
