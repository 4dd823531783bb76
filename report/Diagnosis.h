//===- Diagnosis.h - Why accuracy fell, and what would mend it ------------===//

#ifndef PQ_REPORT_DIAGNOSIS_H
#define PQ_REPORT_DIAGNOSIS_H

#include "quantizer/Plan/Request.h"
#include "report/Report.h"

namespace pq::report {

/// Names the first default limit that accuracy breaks; empty if there is none.
std::string findSymptom(const eval::Accuracy &accuracy);

/// The same for a report with its budgets. Samples that are synthetic, or all
/// alike, give no verdict.
std::string findSymptom(const Report &report);

/// Those default limits, in words.
std::string describeHolding(const eval::Accuracy &accuracy);

/// Picks the worst of `culprits`, which come in that order, and the options
/// that would widen them if added to `request`.
Diagnosis diagnose(std::string symptom,
                   llvm::ArrayRef<quantizer::Culprit> culprits,
                   const quantizer::Request &request);

} // namespace pq::report

#endif // PQ_REPORT_DIAGNOSIS_H
