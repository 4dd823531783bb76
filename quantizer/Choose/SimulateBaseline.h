//===- SimulateBaseline.h - A network stored in another format ------------===//

#ifndef PQ_QUANTIZER_CHOOSE_SIMULATEBASELINE_H
#define PQ_QUANTIZER_CHOOSE_SIMULATEBASELINE_H

#include "quantizer/Choose/Encoder.h"

namespace pq::quantizer {

struct Simulation {
  /// Has the network's own inputs and outputs.
  Program program;
  /// What the weights, their scales and the other constants would take.
  int64_t weightBytes;
};

/// Rounds to `baseline` every tensor that could be a posit. The result needs
/// `inventory` and `simulator`. It is reconstructed on `samples`, if not null.
llvm::Expected<Simulation>
simulateBaseline(Baseline baseline, const Inventory &inventory,
                 const Simulator &simulator, Encoder &encoder,
                 const Encoder &activationEncoder, CalibrationSet *samples,
                 const Advance &advance);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CHOOSE_SIMULATEBASELINE_H
