//===- Heads.h - What the forms of attention share ------------------------===//
//
// All of these work on tensors of shape (batch, heads, sequence, head size).
//
//===----------------------------------------------------------------------===//

#ifndef PQ_IMPORTER_OPS_HEADS_H
#define PQ_IMPORTER_OPS_HEADS_H

#include "importer/Convert/Node.h"

namespace pq::importer {

/// Views (batch, sequence, hidden) by heads. One of rank 4 is so already.
mlir::FailureOr<Tensor> splitHeads(Node &node, Tensor x, int64_t heads);
Tensor joinHeads(Node &node, Tensor x);

/// Checks that the three fit together.
mlir::LogicalResult checkHeads(Node &node, Tensor queries, Tensor keys,
                               Tensor values);

/// Puts the past keys or values, if they are not null, before `current`.
mlir::FailureOr<Tensor> appendToPast(Node &node, Tensor past, Tensor current);

/// Multiplies each head of `x` by the head of `shared` that its group uses.
Tensor multiplyByGroups(Node &node, Tensor x, Tensor shared, bool transposed);

/// The products of queries and keys, times the attribute `scale`. Some forms
/// write 0 for its default.
Tensor computeScores(Node &node, Tensor queries, Tensor keys,
                     bool isZeroDefault);

/// Applies the attribute `softcap`.
Tensor capScores(Node &node, Tensor scores);

/// Masks the keys from `ends` on, which broadcasts to the scores.
Tensor maskKeysFrom(Node &node, Tensor scores, Tensor ends);

/// Masks the keys after each query, the first of which is at key `first`.
Tensor maskLaterKeys(Node &node, Tensor scores, Tensor first);

struct Rotation {
  /// With a row for each position, or if `positions` is null for each token.
  Tensor cosines;
  Tensor sines;
  Tensor positions;
  /// Of each head's elements, or 0 for all.
  int64_t rotated;
  bool isInterleaved;
};

mlir::FailureOr<Tensor> rotateHeads(Node &node, Tensor x, const Rotation &how);

} // namespace pq::importer

#endif // PQ_IMPORTER_OPS_HEADS_H
