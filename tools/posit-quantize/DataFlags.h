//===- DataFlags.h - The options that say how data is read ----------------===//

#ifndef PQ_TOOLS_POSIT_QUANTIZE_DATAFLAGS_H
#define PQ_TOOLS_POSIT_QUANTIZE_DATAFLAGS_H

#include "data/DataOptions.h"

// NOLINTNEXTLINE(readability-identifier-naming)
namespace CLI {
class App;
} // namespace CLI

namespace pq::cli {

/// For every command that reads data.
void addDataFlags(CLI::App &app, eval::DataOptions &options);

/// For those that use its labels.
void addLabelFlags(CLI::App &app, eval::DataOptions &options);

} // namespace pq::cli

#endif // PQ_TOOLS_POSIT_QUANTIZE_DATAFLAGS_H
