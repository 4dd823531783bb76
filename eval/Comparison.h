//===- Comparison.h - Runs a library beside its FP32 reference ------------===//

#ifndef PQ_EVAL_COMPARISON_H
#define PQ_EVAL_COMPARISON_H

#include "eval/Classifier.h"
#include "eval/Latency.h"
#include "eval/Layers.h"

namespace pq::eval {

struct OutputError {
  std::string name;
  ErrorMeter error;
};

struct Comparison {
  int64_t samples = 0;
  /// Whether the samples had labels, even if no output chooses a class.
  bool labelled = false;
  /// Absent if no output chooses a class.
  std::optional<TopOne> topOne;
  std::vector<OutputError> outputs;
  /// Each includes the error that reaches it from earlier layers.
  std::vector<LayerError> layers;
  Latency latency;
  Latency referenceLatency;
};

/// Streams the samples through two builds of one network, whose kernels are
/// `layers`. A sample that either rejects is a SampleError.
llvm::Expected<Comparison> compare(Runner &reference, Runner &library,
                                   llvm::ArrayRef<Layer> layers,
                                   SampleSource &samples);

} // namespace pq::eval

#endif // PQ_EVAL_COMPARISON_H
