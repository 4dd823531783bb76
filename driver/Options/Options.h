//===- Options.h - What each command is asked to do -----------------------===//
//
// An empty string is an option that was not given.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DRIVER_OPTIONS_OPTIONS_H
#define PQ_DRIVER_OPTIONS_OPTIONS_H

#include "codegen/Library/Packages.h"
#include "codegen/Program/Extras.h"
#include "codegen/Target/Target.h"
#include "data/Arrays/Array.h"
#include "data/DataOptions.h"
#include "data/StateNames.h"
#include "driver/Options/Stage.h"
#include "importer/Importer.h"
#include "quantizer/Plan/Baseline.h"
#include "quantizer/Plan/Request.h"

#include <functional>
#include <set>
#include <variant>

namespace pq::eval {
class Runner;
} // namespace pq::eval

namespace pq::driver {

/// Carries tasks to other processes, and their answers back. Both are bytes
/// that only this version of the library reads.
struct Workers {
  std::function<void(const std::string &task)> submit;
  /// Waits for the answer to the oldest task whose answer is not yet taken.
  std::function<std::string()> takeAnswer;
  /// The samples in one task of an evaluation; by default a few megabytes.
  std::optional<int64_t> shardSamples;
  /// The most tasks of an evaluation that may await their answers.
  size_t maxPending = 1;
};

/// Scores a library, which it must not keep. More is better.
using Metric = std::function<double(eval::Runner &)>;

struct CommonOptions {
  std::string modelPath;
  /// If the model is a temporary file, what plans and reports call it.
  std::string modelAlias;
  /// Its file of labels is for the samples of the comparison.
  eval::DataOptions data;
  /// Data in memory. A path that is one of these keys names no file.
  std::map<std::string, eval::ArrayList> arrays;
  /// If there are any, they run a sweep's formats or an evaluation's samples.
  std::optional<Workers> workers;
};

/// For the commands that start from a model.
struct ModelOptions : CommonOptions {
  std::string calibrationPath;
  std::string evaluationPath;
  /// Those of the calibration data, which serve only a budget.
  std::string calibrationLabelsPath;
  quantizer::Request request;
  importer::ImportOptions pins;
  /// The tensors at which to cut the graph; by default its own outputs.
  std::vector<std::string> outputs;
  /// Tensors that become inputs, in place of what computes them.
  std::vector<std::string> inputs;
  eval::StateNames states;
  codegen::TargetRequest target;
  /// The formats to simulate, on every sample. By default a sweep takes all,
  /// and a build the usual ones, on as many samples as is cheap.
  std::optional<std::vector<quantizer::Baseline>> baselines;
  /// What the budget's `minMetric` limits.
  Metric metric;

  /// Every file or folder that is named above.
  std::vector<std::string> listInputs() const {
    return {modelPath,       calibrationPath,  evaluationPath,
            data.labelsPath, data.classesPath, calibrationLabelsPath};
  }
};

/// The optional entry points of a library.
struct EntryOptions {
  /// By an input's name: one mapping, or one for each channel.
  std::map<std::string, std::vector<codegen::ByteMapping>> bytes;
  /// By an input's or an output's name.
  std::map<std::string, codegen::RawCoding> raw;
  bool selftest = false;
};

struct QuantizeOptions : ModelOptions {
  /// By default NAME.posit.
  std::string outputFolder;
  /// By default the plan's, or else from the model's file name.
  std::string name;
  /// A saved plan, which takes the place of all of `request` but its budget.
  std::string planPath;
  std::set<Stage> stages;
  std::set<codegen::Package> packages;
  EntryOptions entries;
  bool isVerbose = false;
};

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
};

struct InspectOptions : ModelOptions {};

/// For the commands that start from an output folder.
struct LibraryOptions : CommonOptions {
  std::string folder;
  std::string dataPath;
};

struct RunOptions : LibraryOptions {
  std::string outputPath;
};

/// By default the model is the one that the folder was built from.
struct EvaluateOptions : LibraryOptions {};

/// The first sample is timed; by default a synthetic one.
struct BenchOptions : LibraryOptions {
  bool profiles = false;
  /// By default all that the library was built for.
  std::optional<int> threads;
};

struct ExportOptions : LibraryOptions {
  /// An ONNX file if it ends in .onnx, and else a folder for a test bench.
  std::string outputPath;
  /// How many samples, from the first, have their quire's steps written.
  int64_t tracedSamples = 1;

  bool writesOnnx() const {
    return llvm::StringRef(outputPath).ends_with_insensitive(".onnx");
  }
};

using Command =
    std::variant<QuantizeOptions, InspectOptions, RunOptions, EvaluateOptions,
                 BenchOptions, SweepOptions, ExportOptions>;

} // namespace pq::driver

#endif // PQ_DRIVER_OPTIONS_OPTIONS_H
