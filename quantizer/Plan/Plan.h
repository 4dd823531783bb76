//===- Plan.h - The format of every stored tensor, and plan.json ----------===//

#ifndef PQ_QUANTIZER_PLAN_PLAN_H
#define PQ_QUANTIZER_PLAN_PLAN_H

#include "quantizer/Plan/Assignment.h"

#include "llvm/ADT/StringRef.h"

#include <map>
#include <optional>
#include <string>

namespace pq::quantizer {

enum class TensorKind : uint8_t { Weight, Activation };

inline llvm::StringRef toString(TensorKind kind) {
  return kind == TensorKind::Weight ? "weight" : "activation";
}

/// What calibration chose for a weight in place of the nearest codes.
struct RoundedWeight {
  /// As `encode` lays them out.
  std::vector<char> codes;
  /// Added to the bias of the weight's contraction; empty for no change.
  std::vector<float> biasCorrection;

  bool operator==(const RoundedWeight &) const = default;
};

/// Starts the note of a tensor whose uses rule out the format that was asked.
inline constexpr llvm::StringLiteral keptNotePrefix = "stays ";

struct TensorPlan {
  /// That of the nn.constant or the nn.kernel.
  std::string name;
  TensorKind kind = TensorKind::Weight;
  std::vector<int64_t> shape;
  /// Absent for a tensor that stays f32.
  std::optional<Assignment> assignment;
  /// The signal to noise ratio that this tensor's own rounding should give.
  std::optional<double> expectedDb;
  /// Why the tensor has this format, where that is not plain.
  std::string note;
  /// Absent for an activation, and for a weight that takes the nearest codes.
  std::optional<RoundedWeight> rounded = std::nullopt;
  /// Whether the weight's contraction may round an input that is no narrow
  /// posit to int16, to sum in integers.
  bool roundsInput = false;
  /// Whether it rounds its input to bytes instead, under float arithmetic.
  bool roundsInputToBytes = false;

  bool operator==(const TensorPlan &) const = default;
};

/// What it takes to import and feed the model again in the same way.
struct ModelRecord {
  std::string path;
  /// SHA-256, in hexadecimal.
  std::string hash;
  std::map<std::string, int64_t> dims;
  std::map<std::string, std::vector<int64_t>> shapes;
  std::map<std::string, std::string> constants;
  /// The tensors at which the graph is cut; empty if it is whole.
  std::vector<std::string> outputs;
  /// For each input that holds state, the output that feeds it.
  std::map<std::string, std::string> states;
  /// What makes an input of a picture: the values of options, by their names.
  std::map<std::string, std::string> preprocessing = {};
  /// The headings of the table's columns that fed the inputs, in that order.
  std::vector<std::string> columns = {};
  std::string labelColumn = {};
  /// What --header said of that table.
  std::optional<bool> hasHeader = std::nullopt;
  /// For each input, round numbers below and above what calibration saw.
  std::map<std::string, std::pair<double, double>> ranges = {};

  /// The least and the greatest of each size that varies.
  std::map<std::string, std::pair<int64_t, int64_t>> varyingDims = {};
  /// Not 0 for a decoder.
  int64_t context = 0;
  /// Whether its tensors are those of a plan of version 3.
  bool hasOldGraph = false;
  /// The tensors at which the graph's front is cut.
  std::vector<std::string> inputs = {};
  /// Of lengths that depend on the data.
  std::map<std::string, int64_t> bounds = {};

  bool operator==(const ModelRecord &) const = default;
};

struct Plan {
  static constexpr int64_t version = 4;
  static constexpr int64_t oldestVersion = 3;

  /// The prefix of the library's C names.
  std::string name;
  ModelRecord model;
  /// In the network's order. Biases, integer tensors and the model's inputs and
  /// outputs have no entry: they keep their types.
  std::vector<TensorPlan> tensors;
  /// That of the file that it was read from.
  int64_t savedVersion = version;
  /// Whether that file had a key that once changed the kernels.
  bool hasRetiredKey = false;

  /// Null if there is no such entry.
  const TensorPlan *find(llvm::StringRef tensorName) const;

  /// Fails unless the plan was made for the model with this hash.
  llvm::Error checkModel(llvm::StringRef hash) const;

  bool operator==(const Plan &) const = default;
};

/// A name as plan.json holds it, with any bytes that are not UTF-8 replaced.
std::string toJsonText(llvm::StringRef text);

/// The text of plan.json. Equal plans give equal bytes. If any weight is
/// `rounded`, it names the file that RoundedWeights.h writes.
std::string printPlan(const Plan &plan);

/// Reads the text alone, so no weight is `rounded`.
llvm::Expected<Plan> parsePlan(llvm::StringRef text);

/// Parses a file, and loads the rounded weights beside it. An error starts with
/// its path. `warn` is called for each weight whose stored codes an edit has
/// made stale.
llvm::Expected<Plan>
readPlan(llvm::StringRef path,
         llvm::function_ref<void(const llvm::Twine &)> warn);

/// For those who build nothing from the plan.
llvm::Expected<Plan> readPlanWithoutCodes(llvm::StringRef path);

struct Culprit {
  std::string tensor;
  TensorKind kind = TensorKind::Weight;
  /// The ONNX nodes that compute it, or that read it if it is a weight.
  std::vector<std::string> nodes;
  PositFormat format;
  /// Of the error of all tensors, from 0 to 1.
  double share = 0;
  /// The outputs' dB if nothing else were rounded.
  double aloneDb = 0;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_PLAN_PLAN_H
