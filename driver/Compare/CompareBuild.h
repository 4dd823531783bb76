//===- CompareBuild.h - The comparison that ends a build ------------------===//

#ifndef PQ_DRIVER_COMPARE_COMPAREBUILD_H
#define PQ_DRIVER_COMPARE_COMPAREBUILD_H

#include "driver/Folder/Manifest.h"
#include "driver/Session/Session.h"

namespace pq::driver {

/// A library that has been written, but not yet published.
struct FreshBuild {
  const Manifest &manifest;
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

} // namespace pq::driver

#endif // PQ_DRIVER_COMPARE_COMPAREBUILD_H
