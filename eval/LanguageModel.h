//===- LanguageModel.h - Reads an output as predictions of tokens ---------===//

#ifndef PQ_EVAL_LANGUAGEMODEL_H
#define PQ_EVAL_LANGUAGEMODEL_H

#include "data/TokenLayout.h"
#include "eval/Runner.h"
#include "eval/Scores.h"

namespace pq::eval {

/// Figures over the positions that have a target.
struct Perplexity {
  /// The ONNX name of the output that holds the scores.
  std::string output;
  /// Whether the targets are labels, and not the next tokens of the input.
  bool labelled = false;
  /// Whether every label is its own position's token: they were not shifted.
  bool labelsRepeatInput = true;
  /// The positions at which the library and FP32 choose the same token.
  int64_t agreeing = 0;
  ScoreMeter scores = {};
};

class LanguageModel {
public:
  /// Absent unless the model may be one, and the samples give it targets.
  static llvm::Expected<std::optional<LanguageModel>>
  find(Runner &reference, SampleSource &samples);

  size_t getOutputIndex() const { return layout.output; }

  /// A label that names no token is a SampleError.
  llvm::Error add(int64_t sampleIndex, const Sample &sample,
                  llvm::ArrayRef<char> reference, llvm::ArrayRef<char> values);

  /// Absent if no position had a target, or if an id had no score, which shows
  /// that the output is something else.
  std::optional<Perplexity> getPerplexity() const;

private:
  LanguageModel(const Signature &signature, const TokenLayout &layout);

  std::vector<int64_t> readIds(const Sample &sample) const;
  std::vector<int64_t> findNextTokens(llvm::ArrayRef<int64_t> ids) const;

  Signature bounded;
  /// These two are for the sample at hand.
  Signature signature;
  TokenLayout layout;
  bool isRuledOut = false;
  Perplexity result;
};

} // namespace pq::eval

#endif // PQ_EVAL_LANGUAGEMODEL_H
