//===- Formulas.h - What several families of converters compute -----------===//

#ifndef PQ_IMPORTER_OPS_FORMULAS_H
#define PQ_IMPORTER_OPS_FORMULAS_H

#include "importer/Convert/Node.h"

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

/// The logarithm of floats. Where they are made of exponentials, as a softmax
/// is, it is computed from the exponents, so that nothing underflows.
Tensor takeLogarithm(TensorBuilder &b, Tensor x);

/// The logarithm of the sum of the exponentials. The axes keep size 1.
Tensor logSumExp(TensorBuilder &b, Tensor x, llvm::ArrayRef<int64_t> axes);

/// A signed integer with the order of a float, in which both zeros are equal.
Scalar getFloatKey(Scalar x, bool isNanLeast);
/// The same for any number, with NaN as the largest.
Scalar getKey(Scalar x);
/// The position of the first largest element. The axis keeps size 1.
Tensor findLargest(Node &node, Tensor x, int64_t axis);

/// ONNX's Concat. `axis` is one of the first part's.
mlir::FailureOr<Tensor> concatenate(Node &node, llvm::ArrayRef<Tensor> parts,
                                    int64_t axis);

/// ONNX's MatMul. It is exact on integers.
mlir::FailureOr<Tensor> multiplyMatrices(Node &node, Tensor left, Tensor right);

/// ONNX's Conv, with the node's attributes. It is exact on integers. `x` has
/// the shape of the node's first input, and `bias` may be null.
mlir::FailureOr<Tensor> convolve(Node &node, Tensor x, Tensor weights,
                                 Tensor bias);

} // namespace pq::importer

#endif // PQ_IMPORTER_OPS_FORMULAS_H
