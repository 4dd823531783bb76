//===- Baselines.h - Sets simulated formats beside a library --------------===//

#ifndef PQ_DRIVER_COMPARE_BASELINES_H
#define PQ_DRIVER_COMPARE_BASELINES_H

#include "driver/Session/Session.h"

namespace pq::driver {

/// Measures the formats that the options ask for, one at a time. There are none
/// without calibration data. One that fails is left out, with a warning.
std::vector<report::Simulated> simulateBaselines(Session &session,
                                                 eval::Yardstick &yardstick);

/// Adds them to a `report` that has the comparison of `library`.
llvm::Error addBaselines(report::Report &report, Session &session,
                         eval::Runner &library, eval::SampleSource &all);

} // namespace pq::driver

#endif // PQ_DRIVER_COMPARE_BASELINES_H
