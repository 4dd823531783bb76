//===- Report.h - What a build is, and how it compares with FP32 ----------===//

#ifndef PQ_REPORT_REPORT_H
#define PQ_REPORT_REPORT_H

#include "codegen/Library/Usage.h"
#include "eval/Comparison.h"
#include "quantizer/Plan/Baseline.h"
#include "quantizer/Plan/Plan.h"

#include <map>

namespace pq::report {

struct Footprint {
  /// All that the library stores: weights with their padding, biases and
  /// scales.
  int64_t weightBytes = 0;
  /// The same constants in FP32, with no padding.
  int64_t fp32WeightBytes = 0;
  int64_t arenaBytes = 0;
  int64_t arenaLowerBound = 0;
  /// Absent in a folder from before it was recorded.
  std::optional<int64_t> codeBytes = std::nullopt;
  /// The most that a call can use; absent where that depends on the core.
  std::optional<int64_t> stackBytes = std::nullopt;
  /// What each other entry point adds to the flash if it is used.
  std::map<std::string, int64_t> optionalBytes = {};
  /// A decoder's cache.
  int64_t stateBytes = 0;

  std::optional<int64_t> getFlashBytes() const {
    return codeBytes ? std::optional(*codeBytes + weightBytes) : std::nullopt;
  }
};

/// What a plan stores.
struct Storage {
  /// How many stored tensors have each format.
  std::map<std::string, int64_t> weightFormats;
  std::map<std::string, int64_t> activationFormats;
  /// How many of them keep to a window.
  int64_t windows = 0;
  /// Averages over the elements of the weights; absent if there are none.
  std::optional<double> bitsPerWeight;
  std::optional<double> bitsPerWeightWithScales;

  /// A tensor whose uses rule out a narrow format.
  struct Kept {
    std::string name;
    std::string format;
    std::string reason;
  };
  std::vector<Kept> kept;

  static Storage of(const quantizer::Plan &plan);
};

/// A format that is no posit, simulated on the FP32 kernels.
struct Simulated {
  quantizer::Baseline format = quantizer::Baseline::getInt8();
  int64_t weightBytes = 0;
  eval::Accuracy accuracy;
};

/// All these figures come from the same samples, which may be a subset.
struct Baselines {
  eval::Accuracy reference;
  eval::Accuracy library;
  std::vector<Simulated> simulated;
  /// Whether the user named them.
  bool areRequested = false;

  /// The simulated int8, if it is closer to FP32 than a library with that many
  /// bytes of weights, and hardly larger.
  const Simulated *findWinningInt8(int64_t weightBytes) const;
};

/// What the outputs lose when one tensor alone is rounded.
struct Sensitivity {
  std::string tensor;
  quantizer::TensorKind kind;
  std::string format;
  /// Of the error of all tensors, from 0 to 1.
  double share = 0;
  /// Absent if the outputs do not change.
  std::optional<double> aloneDb = std::nullopt;
};

/// A row for each tensor of `plan`, in its order.
std::vector<Sensitivity>
listSensitivity(const quantizer::Plan &plan,
                llvm::ArrayRef<quantizer::Culprit> culprits);

/// Why accuracy fell, and what would mend it.
struct Diagnosis {
  std::string symptom;
  /// The few that cause most of the error, the worst first.
  std::vector<quantizer::Culprit> culprits = {};
  /// Words to add to the command; empty where no option is known to help.
  std::vector<std::string> options = {};
  /// A sentence for the user, which `options` end.
  std::string advice = {};
};

struct BudgetCheck {
  /// As in "--max-drop".
  std::string option;
  /// "points", "dB" or "bytes"; empty for the caller's own metric.
  std::string unit;
  double limit = 0;
  double measured = 0;
  bool met = false;
  /// Set if `measured` only bounds a drop, for want of labels.
  bool isBound = false;

  /// With the unit, and enough digits to tell the two apart.
  std::string formatLimit() const;
  std::string formatMeasured() const;
};

/// Where the samples of a comparison came from.
enum class DataRole : uint8_t { Evaluation, Calibration, Synthetic };

const char *getName(DataRole role);

/// Says what the samples were, and what figures from them are worth.
std::string describeData(DataRole role, llvm::StringRef path, int64_t samples);

/// How a library for another machine came to be compared.
struct Emulation {
  std::string program;
  /// How many samples QEMU ran, of those that the data has.
  int64_t samples = 0;
  int64_t availableSamples = 0;
  /// A host build ran all samples, and QEMU confirmed its bits on `samples`.
  bool ranOnHost = false;

  std::string describe(bool isOfTwin = false) const;
};

struct Report {
  static constexpr int formatVersion = 1;

  std::string name;
  std::string target;
  int threads = 1;
  std::string modelPath;
  std::string modelHash;
  Storage storage;
  Footprint footprint;

  DataRole dataRole = DataRole::Evaluation;
  /// Empty for synthetic samples.
  std::string dataPath;
  /// Set if accuracy fell on these samples at first, and widths grew for them.
  bool dataChoseWidths = false;
  std::optional<eval::Comparison> comparison;
  std::optional<Emulation> emulation;
  /// The target whose build of the same plan was compared in the library's
  /// place.
  std::string twin;
  /// Why there is no comparison.
  std::string whySkipped;

  std::optional<Baselines> baselines;
  /// Only a build with data has it.
  std::optional<std::vector<Sensitivity>> sensitivity;
  std::optional<Diagnosis> diagnosis;
  std::vector<BudgetCheck> budgets;
  /// Only a build has it.
  std::optional<codegen::Usage> usage;
};

/// Says what the samples of a comparison were, and how they were run.
std::string describeSamples(const Report &report);

/// Says how the simulated int8 wins; empty if it does not.
std::string describeInt8Win(const Report &report);

/// Names the activations of those whose names leave them out; may be empty.
std::string describeActivations(llvm::ArrayRef<Simulated> simulated);

/// The text of report.json.
std::string formatJson(const Report &report);

/// Every table.
std::string formatText(const Report &report);

/// The verdict, the few figures that matter or else every table, and what to do
/// next with the build in `folder`.
std::string formatSummary(const Report &report, const std::string &folder,
                          bool isVerbose);

} // namespace pq::report

#endif // PQ_REPORT_REPORT_H
