//===- RoundedWeights.h - The file of codes beside a plan -----------------===//
//
// docs/plan.md gives the layout.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_QUANTIZER_PLAN_ROUNDEDWEIGHTS_H
#define PQ_QUANTIZER_PLAN_ROUNDEDWEIGHTS_H

#include "quantizer/Plan/Plan.h"

namespace pq::quantizer {

inline constexpr llvm::StringLiteral roundedWeightsFileName =
    "rounded-weights.bin";

/// Checks that there is a code of the tensor's format, other than NaR, for each
/// element, and that the correction is finite. Passes if it is not rounded.
llvm::Error verifyRounded(const TensorPlan &tensor);

bool hasRoundedWeights(const Plan &plan);

/// Equal plans give equal bytes. Every tensor must pass `verifyRounded`.
void writeRoundedWeights(const Plan &plan, llvm::raw_ostream &out);

/// The SHA-256, in hexadecimal, of what `writeRoundedWeights` writes.
std::string hashRoundedWeights(const Plan &plan);

/// Gives `plan` the codes in the file at `path`, which must have the SHA-256
/// `hash`. Returns the names of those that it left out because they were made
/// for another assignment.
llvm::Expected<std::vector<std::string>>
loadRoundedWeights(llvm::StringRef path, llvm::StringRef hash, Plan &plan);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_PLAN_ROUNDEDWEIGHTS_H
