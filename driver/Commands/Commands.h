//===- Commands.h - Carries out each command ------------------------------===//
//
// Nothing here prints. A failure is one llvm::Error, worded for the user.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DRIVER_COMMANDS_COMMANDS_H
#define PQ_DRIVER_COMMANDS_COMMANDS_H

#include "driver/Options/Listener.h"
#include "driver/Options/Options.h"

#include "llvm/ADT/FunctionExtras.h"

namespace pq::driver {

struct Result {
  /// What --json prints, and what is printed without it.
  std::string json;
  std::string text;
  /// Where `quantize` put its build.
  std::string outputFolder = {};
  /// Empty, or else the error to show for the budgets that were missed.
  std::string missedBudgets = {};
};

/// Calibrates, compiles, compares with FP32, and writes the output folder. A
/// failure leaves the folder as it was, and so does a missed budget, whose
/// build goes beside it.
llvm::Expected<Result> execute(const QuantizeOptions &options,
                               const Listener &listener);

/// Compiles a library in memory for each format, and compares it with FP32.
llvm::Expected<Result> execute(const SweepOptions &options,
                               const Listener &listener);

/// What is unsupported is part of the result, and no error.
llvm::Expected<Result> execute(const InspectOptions &options,
                               const Listener &listener);

/// Runs a built library on every sample, and writes its outputs as an .npz.
llvm::Expected<Result> execute(const RunOptions &options,
                               const Listener &listener);

/// Compares a built library with FP32, and changes nothing in its folder.
llvm::Expected<Result> execute(const EvaluateOptions &options,
                               const Listener &listener);

llvm::Expected<Result> execute(const BenchOptions &options,
                               const Listener &listener);

/// Writes what was built as an ONNX file, or as a folder for a test bench.
llvm::Expected<Result> execute(const ExportOptions &options,
                               const Listener &listener);

/// The path from which an evaluation reads the model by default.
llvm::Expected<std::string> findModel(const std::string &folder);

/// The workers' side of a sweep. `options` are those of the sweep, with the
/// paths of the worker's own copies of its files.
llvm::Expected<std::string> answerSweepTask(SweepOptions options,
                                            llvm::StringRef task);

/// Answers the tasks of one evaluation, one at a time.
using ShardWorker =
    llvm::unique_function<llvm::Expected<std::string>(llvm::StringRef)>;

/// The workers' side of an evaluation. It reads no data, and needs no file once
/// it has returned.
llvm::Expected<ShardWorker> startShardWorker(const EvaluateOptions &options);

} // namespace pq::driver

#endif // PQ_DRIVER_COMMANDS_COMMANDS_H
