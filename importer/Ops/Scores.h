//===- Scores.h - What the models of ai.onnx.ml share ---------------------===//

#ifndef PQ_IMPORTER_OPS_SCORES_H
#define PQ_IMPORTER_OPS_SCORES_H

#include "importer/Convert/Node.h"

namespace pq::importer {

/// In the order of TreeEnsemble's codes.
enum class PostTransform : uint8_t {
  None,
  Softmax,
  Logistic,
  SoftmaxZero,
  Probit
};

PostTransform readPostTransform(Node &node);
/// Along the last axis.
Tensor transformScores(Node &node, Tensor scores, PostTransform transform);

/// The first input as a matrix of floats, or of doubles if they may stay so.
mlir::FailureOr<Tensor> readFeatures(Node &node, bool keepsDoubles = false);

/// The list of a classifier's labels. Its integers are the attribute `name`.
mlir::FailureOr<Tensor> readLabels(Node &node, llvm::StringRef name);

/// Gives a classifier the labels of the classes in a column, and its scores.
mlir::LogicalResult setClassOutputs(Node &node, Tensor labels, Tensor classes,
                                    Tensor scores);

/// For a column of scores of the second of two classes, those of both. The
/// first's is `total` less the second's.
Tensor addFirstClass(Node &node, Tensor scores, double total);

/// An attribute that lists the floats of a matrix.
mlir::FailureOr<Tensor> readMatrix(Node &node, llvm::StringRef name,
                                   int64_t rows, const Extent &columns);

} // namespace pq::importer

#endif // PQ_IMPORTER_OPS_SCORES_H
