//===- Accuracy.h - How far a build's outputs are from FP32's -------------===//

#ifndef PQ_EVAL_ACCURACY_H
#define PQ_EVAL_ACCURACY_H

#include "eval/Channels.h"
#include "eval/Classifier.h"
#include "eval/LanguageModel.h"
#include "eval/Metrics.h"
#include "quantizer/Measure/Fidelity.h"

namespace pq::eval {

struct OutputError {
  std::string name;
  ErrorMeter error;
  bool isFloat = true;
  std::optional<ChannelErrors> channels = std::nullopt;
  /// Empty for an output that is not judged, such as a language model's cache.
  quantizer::Fidelity fidelity = {};
};

struct Accuracy {
  int64_t samples = 0;
  /// Whether the samples had labels, even if nothing could use them.
  bool labelled = false;
  /// Absent if no output chooses a class.
  std::optional<TopOne> topOne;
  /// Absent but for a language model.
  std::optional<Perplexity> perplexity;
  std::vector<OutputError> outputs;

  /// The output with the least dB. Integers, such as a class number, count only
  /// if there is no float.
  const OutputError &getWorstOutput() const;
  double getWorstDecibels() const {
    return getWorstOutput().error.getDecibels();
  }
  /// The outputs' noise as a share of their signal, as Fidelity has it.
  double getNoise() const;
  /// False for several samples that all give FP32 the same results.
  bool isEvidence() const;
  /// A language model's scores, or else a classifier's, or else null.
  const ScoreMeter *getScores() const;
  /// The counts of top-1, if there were labels for it.
  const PairedCounts *getLabelledTopOne() const {
    return topOne && topOne->first.trials != 0 ? &topOne->first : nullptr;
  }
};

/// Its memory does not grow with the samples.
class AccuracyMeter {
public:
  using Outputs = llvm::ArrayRef<std::vector<char>>;

  /// It measures no perplexity.
  explicit AccuracyMeter(const Runner &reference);

  /// It may run `reference` once, to learn what kind of model that is.
  static llvm::Expected<AccuracyMeter> create(Runner &reference,
                                              SampleSource &samples);

  /// A label that does not fit the outputs is a SampleError.
  llvm::Error add(const Sample &sample, Outputs reference, Outputs values);

  int64_t getSamples() const { return result.samples; }
  Accuracy getAccuracy() const;

private:
  void measureOutput(size_t index, llvm::ArrayRef<char> reference,
                     llvm::ArrayRef<char> values, bool excusesNaN);

  std::vector<TensorSpec> outputs;
  std::vector<ChannelMeter> channels;
  std::vector<quantizer::OutputSpread> spreads;
  std::vector<quantizer::OutputNoise> noises;
  std::optional<Classifier> classifier;
  std::optional<LanguageModel> languageModel;
  Accuracy result;
};

} // namespace pq::eval

#endif // PQ_EVAL_ACCURACY_H
