//===- Culprit.h - A stored tensor's part in the outputs' error -----------===//

#ifndef PQ_QUANTIZER_PLAN_CULPRIT_H
#define PQ_QUANTIZER_PLAN_CULPRIT_H

#include "quantizer/Plan/Plan.h"

namespace pq::quantizer {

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

#endif // PQ_QUANTIZER_PLAN_CULPRIT_H
