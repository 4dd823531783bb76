//===- Classifier.h - Reads a model's outputs as a choice of class --------===//

#ifndef PQ_EVAL_CLASSIFIER_H
#define PQ_EVAL_CLASSIFIER_H

#include "eval/Runner.h"
#include "eval/Scores.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace pq::eval {

/// Counts over all samples.
struct TopOne {
  /// The ONNX name of the output that chooses the class.
  std::string output;
  /// The samples on which the library and FP32 choose the same class.
  int64_t agreeing = 0;
  /// These have no trials without labels.
  PairedCounts first = {};
  /// Nor has this with five classes or fewer.
  PairedCounts firstFive = {};
  /// Absent where the output is the class itself.
  std::optional<ScoreMeter> scores = std::nullopt;
};

class Classifier {
public:
  /// Takes the first float output that is one row of scores, or else the first
  /// output that is a single integer, which is the class itself. A row that the
  /// graph does not make scores comes last, and needs labels. State counts only
  /// if the model has no other output.
  static std::optional<Classifier> find(const Runner &reference);

  /// Whether the output is known to choose a class, by the graph or by labels.
  bool choosesClasses() const;

  size_t getOutputIndex() const { return outputIndex; }
  const TopOne &getCounts() const { return counts; }

  /// A label that names no class is a SampleError.
  llvm::Error add(int64_t sampleIndex, llvm::ArrayRef<double> reference,
                  llvm::ArrayRef<double> values, std::optional<int64_t> label);

private:
  Classifier(size_t outputIndex, const TensorSpec &output,
             quantizer::OutputRole::Row row);

  size_t outputIndex;
  quantizer::OutputRole::Row row;
  /// How far FP32's first choice was ahead, in each sample.
  std::optional<int64_t> firstChoice;
  int64_t samples = 0;
  double leastLead = INFINITY;
  double mostLead = -INFINITY;
  TopOne counts;
};

} // namespace pq::eval

#endif // PQ_EVAL_CLASSIFIER_H
