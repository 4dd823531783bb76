//===- Reporting.h - Fills in a report ------------------------------------===//

#ifndef PQ_DRIVER_COMPARE_REPORTING_H
#define PQ_DRIVER_COMPARE_REPORTING_H

#include "driver/Folder/Manifest.h"
#include "driver/Options/Listener.h"
#include "quantizer/Plan/Plan.h"

namespace pq::driver {

/// A report of what was built, with no comparison yet.
report::Report startReport(const Manifest &manifest,
                           const quantizer::Plan &plan);

/// Adds the comparison on `samples`, whose role, path and emulation `report`
/// already has. Synthetic samples that the model rejects only skip it.
llvm::Error addComparison(report::Report &report, eval::Runner &reference,
                          eval::Runner &library,
                          llvm::ArrayRef<eval::Layer> layers,
                          eval::SampleSource &samples,
                          const Listener &listener);

/// Warns of labels that went unused, and of outputs that are not finite.
void warnOfFindings(const eval::Accuracy &comparison, const Listener &listener);

void skipComparison(report::Report &report, const llvm::Twine &reason,
                    const Listener &listener);

} // namespace pq::driver

#endif // PQ_DRIVER_COMPARE_REPORTING_H
