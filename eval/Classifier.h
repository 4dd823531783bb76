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
  /// One for each sample, or for each of its batch.
  int64_t rows = 0;
  /// Those on which the library and FP32 choose the same class.
  int64_t agreeing = 0;
  /// These have no trials without labels.
  PairedCounts first = {};
  /// Nor has this with five classes or fewer.
  PairedCounts firstFive = {};
  /// Absent where the output is the class itself.
  std::optional<ScoreMeter> scores = std::nullopt;
};

/// Tells a row of quantities from one of logits, by FP32's values.
class ColumnSums {
public:
  void add(llvm::ArrayRef<double> row);

  /// Whether the columns have means or spreads of their own, as quantities in
  /// their own units do, or rise and fall together, as a forecast does.
  bool showQuantities() const;

private:
  struct Moments {
    double mean = 0;
    double deviations = 0;

    void add(double value, int64_t count);
  };

  int64_t rows = 0;
  std::vector<Moments> columns;
  /// Of each row's mean.
  Moments level;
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

  llvm::Error addRow(int64_t sampleIndex, llvm::ArrayRef<double> reference,
                     llvm::ArrayRef<double> values,
                     std::optional<int64_t> label);

  size_t outputIndex;
  size_t rowLength;
  quantizer::OutputRole::Row row;
  ColumnSums columns;
  TopOne counts;
};

} // namespace pq::eval

#endif // PQ_EVAL_CLASSIFIER_H
