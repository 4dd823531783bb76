//===- Driver.h - One entry point for each command ------------------------===//
//
// Nothing here prints. A failure is one llvm::Error, worded for the user.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_TOOLS_DRIVER_DRIVER_H
#define PQ_TOOLS_DRIVER_DRIVER_H

#include "eval/Data/StateNames.h"
#include "eval/Report.h"
#include "importer/Importer.h"
#include "quantizer/Request.h"
#include "tools/driver/Stage.h"

#include <functional>
#include <set>

namespace pq::driver {

/// Hears what a command has to say while it runs.
struct Listener {
  using Callback = std::function<void(const llvm::Twine &)>;

  Callback progress = [](const llvm::Twine &) {};
  Callback warning = [](const llvm::Twine &) {};
};

/// An empty string is an option that was not given.
struct QuantizeOptions {
  std::string modelPath;
  /// By default NAME.posit.
  std::string outputFolder;
  /// By default the plan's, or else from the model's file name.
  std::string name;
  std::string calibrationPath;
  std::string evaluationPath;
  /// A saved plan, which takes the place of `request`.
  std::string planPath;
  quantizer::Request request;
  importer::ImportOptions pins;
  /// The tensors at which to cut the graph; by default its own outputs.
  std::vector<std::string> outputs;
  eval::StateNames states;
  std::string target = "host";
  std::set<Stage> stages;
};

struct QuantizeResult {
  std::string outputFolder;
  eval::Report report;
};

/// Calibrates, compiles, compares with FP32, and writes the output folder. A
/// failure leaves the folder as it was.
llvm::Expected<QuantizeResult> quantize(const QuantizeOptions &options,
                                        const Listener &listener = {});

struct InspectOptions {
  std::string modelPath;
  importer::ImportOptions pins;
  std::vector<std::string> outputs;
};

/// What is unsupported is part of the result, and no error.
llvm::Expected<importer::Inspection> inspect(const InspectOptions &options);

struct RunOptions {
  std::string folder;
  std::string inputPath;
  std::string outputPath;
};

struct RunResult {
  int64_t samples = 0;
  /// For one sample.
  std::vector<TensorSpec> outputs;
};

/// Runs a built library on every sample, and writes its outputs as an .npz.
llvm::Expected<RunResult> run(const RunOptions &options);

struct EvaluateOptions {
  std::string folder;
  std::string dataPath;
  /// By default the path in the folder's plan.
  std::string modelPath;
};

/// Compares a built library with FP32, and changes nothing in its folder.
llvm::Expected<eval::Report> evaluate(const EvaluateOptions &options,
                                      const Listener &listener = {});

struct BenchOptions {
  std::string folder;
  /// Its first sample is timed; by default a synthetic one is.
  std::string inputPath;
  double seconds = 1;
};

struct BenchResult {
  std::string name;
  std::string target;
  eval::Latency latency;
};

llvm::Expected<BenchResult> bench(const BenchOptions &options);

} // namespace pq::driver

#endif // PQ_TOOLS_DRIVER_DRIVER_H
