//===- Reporting.h - Fills in a report ------------------------------------===//

#ifndef PQ_DRIVER_COMPARE_REPORTING_H
#define PQ_DRIVER_COMPARE_REPORTING_H

#include "driver/Folder/Manifest.h"
#include "driver/Options/Options.h"
#include "quantizer/Plan/Plan.h"

namespace pq::driver {

/// A report of what was built, with no comparison yet.
eval::Report startReport(const Manifest &manifest, const quantizer::Plan &plan);

/// Warns if the samples of `path` repeat the calibration data, or lie far
/// outside its range, and says what they are.
llvm::Expected<eval::DataRole>
reviewData(eval::SampleSource &samples, llvm::StringRef path,
           const Signature &signature, const eval::StateNames &states,
           const eval::DataProfile &calibration, const Listener &listener);

/// Adds the comparison on `samples`, whose role, path and emulation `report`
/// already has. Synthetic samples that the model rejects only skip it.
llvm::Error addComparison(eval::Report &report, eval::Runner &reference,
                          eval::Runner &library,
                          llvm::ArrayRef<eval::Layer> layers,
                          eval::SampleSource &samples,
                          const Listener &listener);

/// Warns of labels that went unused, and of outputs that are not finite.
void warnOfFindings(const eval::Accuracy &comparison, const Listener &listener);

void skipComparison(eval::Report &report, const llvm::Twine &reason,
                    const Listener &listener);

} // namespace pq::driver

#endif // PQ_DRIVER_COMPARE_REPORTING_H
