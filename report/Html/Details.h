//===- Details.h - What report.html shows beyond report.json --------------===//

#ifndef PQ_REPORT_HTML_DETAILS_H
#define PQ_REPORT_HTML_DETAILS_H

#include "codegen/Program/ArenaPlanner.h"
#include "eval/Layers.h"
#include "report/Html/Magnitudes.h"

namespace pq::report {

struct LayerDetails {
  eval::Layer layer;
  int64_t multiplyAdds = 0;
  /// What layers share counts for the first of them.
  int64_t weightBytes = 0;
  int64_t codeBytes = 0;
};

struct TensorDetails {
  const quantizer::TensorPlan *plan = nullptr;
  /// The layer that computes an activation, or that first reads a weight.
  size_t layer = 0;
  Magnitudes magnitudes = {};
};

/// It refers to the build's plan.
struct Details {
  std::vector<LayerDetails> layers;
  std::vector<codegen::ArenaBuffer> buffers;
  std::vector<TensorDetails> tensors;
  /// How many samples the activations' magnitudes come from; or why none.
  int64_t samples = 0;
  std::string whyNoSamples;
  std::vector<std::string> warnings;
};

} // namespace pq::report

#endif // PQ_REPORT_HTML_DETAILS_H
