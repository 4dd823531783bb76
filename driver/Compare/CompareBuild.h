//===- CompareBuild.h - The comparison that ends a build ------------------===//

#ifndef PQ_DRIVER_COMPARE_COMPAREBUILD_H
#define PQ_DRIVER_COMPARE_COMPAREBUILD_H

#include "driver/Folder/Manifest.h"
#include "driver/Session/Session.h"

namespace pq::driver {

/// A library that has been written, but not yet published.
struct FreshBuild {
  const Manifest &manifest;
  const codegen::Target &target;
  const Path &folder;
  const quantizer::Plan &plan;
  /// A build for this machine that must give the same bits, or null.
  eval::Runner *hostBuild;
};

/// Adds the comparison with FP32 and the baselines. A library for another
/// machine runs in QEMU, on as many samples as is cheap; if there is a host
/// build, that runs all samples, and QEMU only confirms its bits on a few.
llvm::Error compareBuild(report::Report &report, Session &session,
                         FreshBuild build);

/// Measures the formats that the options ask for, or else `defaults`. There are
/// none without calibration data. One that fails is left out, with a warning.
std::vector<report::Simulated>
simulateBaselines(Session &session, eval::Yardstick &yardstick,
                  llvm::ArrayRef<quantizer::Baseline> defaults);

/// Adds them to a `report` that has the comparison of `library`.
llvm::Error addBaselines(report::Report &report, Session &session,
                         eval::Runner &library, eval::SampleSource &all);

/// Refuses a budget that no comparison could confirm.
llvm::Error checkBudgetApplies(Session &session);

/// `report` needs a comparison if `budget` limits accuracy.
std::vector<report::BudgetCheck> checkBudget(const quantizer::Budget &budget,
                                             const report::Report &report);

/// As in "--max-ram is 1,024 bytes, but the library reaches 2,048 bytes"; empty
/// if all are met.
std::string describeMisses(llvm::ArrayRef<report::BudgetCheck> checks);

} // namespace pq::driver

#endif // PQ_DRIVER_COMPARE_COMPAREBUILD_H
