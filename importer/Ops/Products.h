//===- Products.h - The products that quantized ops share -----------------===//

#ifndef PQ_IMPORTER_OPS_PRODUCTS_H
#define PQ_IMPORTER_OPS_PRODUCTS_H

#include "importer/Convert/Node.h"

namespace pq::importer {

/// ONNX's MatMul. It is exact on integers.
mlir::FailureOr<Tensor> multiplyMatrices(Node &node, Tensor left, Tensor right);

/// ONNX's Conv, with the node's attributes. It is exact on integers. `x` has
/// the shape of the node's first input, and `bias` may be null.
mlir::FailureOr<Tensor> convolve(Node &node, Tensor x, Tensor weights,
                                 Tensor bias);

} // namespace pq::importer

#endif // PQ_IMPORTER_OPS_PRODUCTS_H
