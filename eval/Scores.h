//===- Scores.h - Reads rows of scores as distributions -------------------===//

#ifndef PQ_EVAL_SCORES_H
#define PQ_EVAL_SCORES_H

#include "eval/Intervals.h"

#include "llvm/ADT/ArrayRef.h"

namespace pq::eval {

/// Compares rows of scores with their reference. They are probabilities if
/// every row of the reference lies in [0, 1] and sums to 1. Otherwise they go
/// through a softmax, which suits logits and log-probabilities alike.
class ScoreMeter {
public:
  /// Leaves out a row whose reference is no distribution, as with a NaN.
  void addRow(llvm::ArrayRef<double> reference, llvm::ArrayRef<double> values,
              std::optional<int64_t> target = std::nullopt);
  /// Closes the group of rows that the interval treats as one.
  void endSample();

  bool holdsProbabilities() const { return probabilities; }

  /// The mean over rows of KL(reference || values), in nats.
  double getDivergence() const;

  /// The rows that had a target.
  int64_t getTargets() const { return targets; }
  double getPerplexity() const;
  double getReferencePerplexity() const;
  /// In percent of the reference's.
  double getPerplexityChange() const;
  std::optional<Interval> getPerplexityInterval() const;

private:
  struct Totals {
    double divergence = 0;
    double referenceLoss = 0;
    double sampleExcess = 0;
    /// The loss less the reference's.
    GroupedMean excess;
  };

  const Totals &getTotals() const {
    return probabilities ? asProbabilities : asLogits;
  }

  bool probabilities = true;
  int64_t rows = 0;
  int64_t targets = 0;
  int64_t sampleTargets = 0;
  // The last row may yet show that they were logits, so both are kept.
  Totals asProbabilities;
  Totals asLogits;
};

} // namespace pq::eval

#endif // PQ_EVAL_SCORES_H
