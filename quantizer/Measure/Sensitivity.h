//===- Sensitivity.h - What each tensor's rounding costs ------------------===//

#ifndef PQ_QUANTIZER_MEASURE_SENSITIVITY_H
#define PQ_QUANTIZER_MEASURE_SENSITIVITY_H

#include "quantizer/Measure/Simulator.h"
#include "support/Advance.h"

namespace pq::quantizer {

enum class SampleChoice : uint8_t {
  /// A few of those that rounding was not fitted to.
  HeldOut,
  /// As many as is cheap, so as to find those on which accuracy fell.
  Any,
  /// A few of any.
  Few,
};

struct Sensitivity {
  /// For each stored tensor, the outputs' noise as a share of their signal when
  /// it alone is rounded.
  std::vector<double> noises;
  /// The share of their sum that rounding all tensors should give, and the
  /// share that a plain dB would show.
  double overlap = 1;
  double plainShare = 1;
};

/// Rounds each tensor as `plan` says, whose entries are in the inventory's
/// order.
llvm::Expected<Sensitivity>
measureSensitivity(const Inventory &inventory, const Simulator &simulator,
                   CalibrationSet &samples, const Plan &plan,
                   SampleChoice choice, const Advance &advance);

/// The noise of a tensor's own rounding, as a share of its signal.
double getOwnNoise(const TensorPlan &entry);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_SENSITIVITY_H
