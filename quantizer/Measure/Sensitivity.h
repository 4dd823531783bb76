//===- Sensitivity.h - What each tensor's rounding costs ------------------===//

#ifndef PQ_QUANTIZER_MEASURE_SENSITIVITY_H
#define PQ_QUANTIZER_MEASURE_SENSITIVITY_H

#include "quantizer/Measure/Simulator.h"
#include "support/Advance.h"

namespace pq::quantizer {

/// For each stored tensor, the outputs' noise as a share of their signal when
/// it alone is stored as `plan` says. The plan's entries are in the inventory's
/// order.
llvm::Expected<std::vector<double>>
measureSensitivity(const Inventory &inventory, const Simulator &simulator,
                   Runner &runner, const Plan &plan, const Advance &advance);

/// The noise of a tensor's own rounding, as a share of its signal.
double getOwnNoise(const TensorPlan &entry);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_SENSITIVITY_H
