//===- Comparison.h - Runs a library beside its FP32 reference ------------===//

#ifndef PQ_EVAL_COMPARISON_H
#define PQ_EVAL_COMPARISON_H

#include "eval/Accuracy.h"
#include "eval/Latency.h"
#include "eval/Layers.h"
#include "support/Advance.h"

namespace pq::eval {

struct Comparison : Accuracy {
  /// Each includes the error that reaches it from earlier layers.
  std::vector<LayerError> layers;
  /// Absent for a library that this machine does not run itself.
  std::optional<Latency> latency = std::nullopt;
  std::optional<Latency> referenceLatency = std::nullopt;
};

/// Streams the samples through two builds of one network, whose kernels are
/// `layers`. A sample that either rejects is a SampleError.
llvm::Expected<Comparison> compare(Runner &reference, Runner &library,
                                   llvm::ArrayRef<Layer> layers,
                                   SampleSource &samples, bool times = true,
                                   const Advance &advance = ignoreAdvance);

/// Measures the outputs of one build after another on the same samples. It
/// keeps those of the reference if they are small, and else computes them anew.
class Yardstick {
public:
  Yardstick(Runner &reference, SampleSource &samples,
            Advance advance = ignoreAdvance);

  /// `build` may be the reference itself.
  llvm::Expected<Accuracy> measure(Runner &build);

private:
  Runner &reference;
  SampleSource &samples;
  Advance advance;
  std::optional<AccuracyMeter> emptyMeter;
  bool keeps = false;
  /// Each output of each sample.
  std::vector<std::vector<std::vector<char>>> kept;
};

} // namespace pq::eval

#endif // PQ_EVAL_COMPARISON_H
