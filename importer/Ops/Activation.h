//===- Activation.h - The activations that several ops share --------------===//

#ifndef PQ_IMPORTER_OPS_ACTIVATION_H
#define PQ_IMPORTER_OPS_ACTIVATION_H

#include "importer/Convert/Scalar.h"

namespace pq::importer {

inline Scalar sigmoid(Scalar x) { return 1 / (1 + exp(-x)); }

inline Scalar softplus(Scalar x) { return maximum(x, 0) + log1p(exp(-abs(x))); }

inline Scalar hardSigmoid(Scalar x, double alpha, double beta) {
  return minimum(maximum((x * alpha) + beta, 0), 1);
}

inline Scalar leakyRelu(Scalar x, Scalar slope) {
  return select(x < 0, x * slope, x);
}

inline Scalar elu(Scalar x, double alpha) {
  return select(x < 0, alpha * expm1(x), x);
}

} // namespace pq::importer

#endif // PQ_IMPORTER_OPS_ACTIVATION_H
