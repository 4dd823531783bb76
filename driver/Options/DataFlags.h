//===- DataFlags.h - The options that say how data is read ----------------===//

#ifndef PQ_DRIVER_OPTIONS_DATAFLAGS_H
#define PQ_DRIVER_OPTIONS_DATAFLAGS_H

#include "data/DataOptions.h"

// NOLINTNEXTLINE(readability-identifier-naming)
namespace CLI {
class App;
} // namespace CLI

namespace pq::driver {

/// For every command that reads data.
void addDataFlags(CLI::App &app, eval::DataOptions &options);

/// For those that use its labels.
void addLabelFlags(CLI::App &app, eval::DataOptions &options);

} // namespace pq::driver

#endif // PQ_DRIVER_OPTIONS_DATAFLAGS_H
