//===- Options.h - One entry point for each command -----------------------===//
//
// Nothing here prints. A failure is one llvm::Error, worded for the user.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DRIVER_OPTIONS_OPTIONS_H
#define PQ_DRIVER_OPTIONS_OPTIONS_H

#include "codegen/Target/Target.h"
#include "data/DataOptions.h"
#include "data/StateNames.h"
#include "driver/Folder/KernelRecord.h"
#include "driver/Options/EntryOptions.h"
#include "driver/Options/Stage.h"
#include "importer/Importer.h"
#include "quantizer/Plan/Request.h"
#include "report/SweepReport.h"
#include "support/Advance.h"

#include <functional>
#include <set>

namespace pq::driver {

/// Hears what a command has to say while it runs.
struct Listener {
  using Callback = std::function<void(const llvm::Twine &)>;

  Callback progress = [](const llvm::Twine &) {};
  /// Within the step that `progress` named last.
  Advance advance = ignoreAdvance;
  /// Only the first line goes into a page, so a sample's values and the name
  /// of its file must come after it.
  Callback warning = [](const llvm::Twine &) {};
  /// A choice that was made for the user, and is likely right.
  Callback note = [](const llvm::Twine &) {};
};

class Workers;

/// Scores a library, which it must not keep. More is better.
using Metric = std::function<double(eval::Runner &)>;

/// What plans and reports call the files that are only temporary.
using Aliases = std::map<std::string, std::string>;

/// What `quantize` and `sweep` share. An empty string is an option that was not
/// given.
struct ModelOptions {
  std::string modelPath;
  std::string calibrationPath;
  std::string evaluationPath;
  /// For both. Its file of labels is for the samples of the comparison.
  eval::DataOptions data;
  /// Those of the calibration data, which serve only a budget.
  std::string calibrationLabelsPath;
  quantizer::Request request;
  importer::ImportOptions pins;
  /// The tensors at which to cut the graph; by default its own outputs.
  std::vector<std::string> outputs;
  eval::StateNames states;
  codegen::TargetRequest target;
  /// The formats to simulate, on every sample. By default all of them, on as
  /// many samples as is cheap.
  std::optional<std::vector<quantizer::Baseline>> baselines;
  /// What the budget's `minMetric` limits.
  Metric metric;
  Aliases aliases;

  /// Every file or folder that is named above.
  std::vector<std::string> listInputs() const {
    return {modelPath,       calibrationPath,  evaluationPath,
            data.labelsPath, data.classesPath, calibrationLabelsPath};
  }
};

struct QuantizeOptions : ModelOptions {
  /// By default NAME.posit.
  std::string outputFolder;
  /// By default the plan's, or else from the model's file name.
  std::string name;
  /// A saved plan, which takes the place of all of `request` but its budget.
  std::string planPath;
  std::set<Stage> stages;
  EntryOptions entries;
};

struct QuantizeResult {
  /// Where the build is.
  std::string outputFolder;
  eval::Report report;
  /// Empty, or else the error to show for the budgets that were missed.
  std::string miss;
};

/// Calibrates, compiles, compares with FP32, and writes the output folder. A
/// failure leaves the folder as it was, and so does a missed budget, whose
/// build goes beside it.
llvm::Expected<QuantizeResult> quantize(const QuantizeOptions &options,
                                        const Listener &listener = {});

struct SweepEntry {
  /// As the user wrote it.
  std::string name;
  quantizer::FormatRequest weights;
  quantizer::FormatRequest activations;
};

struct SweepOptions : ModelOptions {
  /// Each takes the place of the formats of `request`.
  std::vector<SweepEntry> formats;
  /// Where to write the result, if anywhere: a page for .html, and else JSON.
  std::string outputPath;
  /// If there are any, each format is a task for them.
  Workers *workers = nullptr;
};

/// Compiles a library in memory for each format, and compares it with FP32.
llvm::Expected<eval::SweepReport> sweep(const SweepOptions &options,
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
  eval::DataOptions data = {};
};

struct RunResult {
  int64_t samples = 0;
  /// For one sample.
  std::vector<TensorSpec> outputs;
};

/// Runs a built library on every sample, and writes its outputs as an .npz.
llvm::Expected<RunResult> run(const RunOptions &options,
                              const Listener &listener = {});

struct EvaluateOptions {
  std::string folder;
  std::string dataPath;
  /// By default the one that the folder was built from.
  std::string modelPath;
  eval::DataOptions data = {};
  Aliases aliases = {};
  /// If there are any, they run the samples.
  Workers *workers = nullptr;
};

/// Compares a built library with FP32, and changes nothing in its folder.
llvm::Expected<eval::Report> evaluate(const EvaluateOptions &options,
                                      const Listener &listener = {});

/// The path from which `evaluate` reads the model by default.
llvm::Expected<std::string> findModel(const std::string &folder);

struct BenchOptions {
  std::string folder;
  /// Its first sample is timed; by default a synthetic one is.
  std::string inputPath;
  double seconds = 1;
  bool profiles = false;
  /// By default all that the library was built for.
  std::optional<int> threads;
  eval::DataOptions data = {};
};

struct KernelProfile {
  KernelRecord kernel;
  /// As in BenchResult, one or the other.
  std::optional<eval::Latency> latency = std::nullopt;
  int64_t instructions = 0;
  /// Of all kernels' median times or instructions, from 0 to 1.
  double share = 0;
};

struct BenchResult {
  std::string name;
  std::string target;
  int threads = 1;
  /// Absent for an emulated target, which has the counts instead.
  std::optional<eval::Latency> latency = std::nullopt;
  /// Of one call: instructions, and the stack that it was seen to use.
  int64_t instructions = 0;
  int64_t stackBytes = 0;
  /// Empty unless it was asked for.
  std::vector<KernelProfile> profile = {};
};

llvm::Expected<BenchResult> bench(const BenchOptions &options,
                                  const Listener &listener = {});

} // namespace pq::driver

#endif // PQ_DRIVER_OPTIONS_OPTIONS_H
