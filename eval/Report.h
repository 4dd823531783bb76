//===- Report.h - What a build is, and how it compares with FP32 ----------===//

#ifndef PQ_EVAL_REPORT_H
#define PQ_EVAL_REPORT_H

#include "eval/Comparison.h"

#include <map>

namespace pq::eval {

struct Footprint {
  /// All that the library stores: weights with their padding, biases and
  /// scales.
  int64_t weightBytes = 0;
  /// The same constants in FP32, with no padding.
  int64_t fp32WeightBytes = 0;
  int64_t arenaBytes = 0;
  int64_t arenaLowerBound = 0;
};

/// Where the samples of a comparison came from.
enum class DataRole : uint8_t { Evaluation, Calibration, Synthetic };

struct Report {
  static constexpr int formatVersion = 1;

  std::string name;
  std::string target;
  std::string modelPath;
  std::string modelHash;
  /// How many stored tensors have each format.
  std::map<std::string, int64_t> weightFormats;
  std::map<std::string, int64_t> activationFormats;
  Footprint footprint;

  DataRole dataRole = DataRole::Evaluation;
  /// Empty for synthetic samples.
  std::string dataPath;
  std::optional<Comparison> comparison;
  /// Why there is no comparison.
  std::string whySkipped;
};

/// The text of report.json.
std::string formatJson(const Report &report);

/// A summary that fits on a screen.
void printTable(const Report &report, llvm::raw_ostream &os);

} // namespace pq::eval

#endif // PQ_EVAL_REPORT_H
