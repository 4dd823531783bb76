//===- Workers.h - Shares a command's work with other processes -----------===//
//
// Tasks and answers are bytes that only this version of the library reads. The
// caller carries them, and the files, to wherever the workers are.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DRIVER_WORKERS_WORKERS_H
#define PQ_DRIVER_WORKERS_WORKERS_H

#include "driver/Options/Options.h"

#include "llvm/ADT/FunctionExtras.h"

namespace pq::driver {

class Workers {
public:
  virtual ~Workers() = default;

  virtual void submit(const std::string &task) = 0;

  /// Waits for the answer to the oldest task whose answer is not yet taken.
  virtual std::string takeAnswer() = 0;

  /// The samples in one task of an evaluation; by default a few megabytes.
  std::optional<int64_t> shardSamples;
  /// The most tasks of an evaluation that may await their answers.
  size_t maxPending = 1;
};

/// The workers' side of `sweep`. `options` are those of the sweep, with the
/// paths of the worker's own copies of its files.
llvm::Expected<std::string> answerSweepTask(SweepOptions options,
                                            llvm::StringRef task);

/// Answers the tasks of one evaluation, one at a time.
using ShardWorker =
    llvm::unique_function<llvm::Expected<std::string>(llvm::StringRef)>;

/// The workers' side of `evaluate`. It reads no data, and needs no file once it
/// has returned.
llvm::Expected<ShardWorker> startShardWorker(const EvaluateOptions &options);

} // namespace pq::driver

#endif // PQ_DRIVER_WORKERS_WORKERS_H
