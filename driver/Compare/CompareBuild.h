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
  std::unique_ptr<codegen::Executable> twin;
};

/// Adds the comparison with FP32 and the baselines. A library for another
/// machine runs in QEMU, on as many samples as is cheap; if it has a twin, they
/// only confirm that the twin may run all the samples in its place.
llvm::Error compareBuild(eval::Report &report, Session &session,
                         FreshBuild build);

} // namespace pq::driver

#endif // PQ_DRIVER_COMPARE_COMPAREBUILD_H
