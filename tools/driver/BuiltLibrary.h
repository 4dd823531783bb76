//===- BuiltLibrary.h - Opens the library in an output folder -------------===//

#ifndef PQ_TOOLS_DRIVER_BUILTLIBRARY_H
#define PQ_TOOLS_DRIVER_BUILTLIBRARY_H

#include "eval/Runner.h"
#include "tools/driver/Manifest.h"

namespace pq::driver {

inline constexpr const char *planFileName = "plan.json";

struct BuiltLibrary {
  Manifest manifest;
  eval::Runner runner;

  /// Refuses a library that has changed since its build, or that this machine
  /// cannot run.
  static llvm::Expected<BuiltLibrary> open(const Path &folder);
};

/// Opens a data file for a library that is already built.
llvm::Expected<std::unique_ptr<eval::SampleSource>>
openSamples(llvm::StringRef path, const Manifest &manifest, bool readLabels);

} // namespace pq::driver

#endif // PQ_TOOLS_DRIVER_BUILTLIBRARY_H
