//===- Tasks.h - What workers are asked, and what they answer -------------===//

#ifndef PQ_DRIVER_WORKERS_TASKS_H
#define PQ_DRIVER_WORKERS_TASKS_H

#include "report/SweepReport.h"

namespace pq::driver {

struct SweepTask {
  /// The place of the format among those of the sweep.
  size_t entry = 0;
  /// With `host` spelled out, since a worker may be another kind of machine.
  std::string targetSpec;
};

struct SweepAnswer {
  report::SweepRow row;
  std::vector<std::string> warnings;
};

struct Shard {
  /// For messages.
  std::string dataPath;
  int64_t firstIndex = 0;
  std::vector<eval::Sample> samples;
};

/// What one sample gave.
struct Outcome {
  std::vector<std::vector<char>> referenceOutputs;
  std::vector<std::vector<char>> outputs;
  std::vector<eval::ErrorMeter> layers;
};

using ShardAnswer = std::vector<Outcome>;

/// Defined for the two kinds of task, and for their answers.
template <typename Message>
std::string pack(const Message &message);
template <typename Message>
Message unpack(llvm::StringRef bytes);

} // namespace pq::driver

#endif // PQ_DRIVER_WORKERS_TASKS_H
