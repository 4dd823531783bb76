//===- Reconstruct.h - Rounds a network layer after layer -------*- C++ -*-===//

#ifndef PQ_QUANTIZER_CHOOSE_RECONSTRUCT_H
#define PQ_QUANTIZER_CHOOSE_RECONSTRUCT_H

#include "quantizer/Choose/Encoder.h"
#include "quantizer/Measure/RoundedNetwork.h"

namespace pq::quantizer {

/// Rounds a weight again, for an aim, and gives `network` the result.
using Refitter = llvm::function_ref<void(size_t weight, const Aim &)>;

/// Takes the samples through `network` and through FP32 together, one kernel at
/// a time. Before each of `weights` is used, `refit` hears what would make up
/// for the errors so far.
llvm::Error reconstruct(const Inventory &inventory, const Simulator &simulator,
                        CalibrationSet &dataset, const Encoder &encoder,
                        RoundedNetwork &network, llvm::ArrayRef<size_t> weights,
                        Refitter refit, const Advance &advance);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CHOOSE_RECONSTRUCT_H
