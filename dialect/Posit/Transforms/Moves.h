//===- Moves.h - Ops that only move elements ------------------------------===//

#ifndef PQ_DIALECT_POSIT_TRANSFORMS_MOVES_H
#define PQ_DIALECT_POSIT_TRANSFORMS_MOVES_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace pq::posit {

/// Whether `op` rearranges the lanes of vectors, whatever their element type.
inline bool movesLanes(mlir::Operation *op) {
  using namespace mlir::vector;
  return mlir::isa<BroadcastOp, DeinterleaveOp, ExtractOp,
                   ExtractStridedSliceOp, FromElementsOp, InsertOp,
                   InsertStridedSliceOp, InterleaveOp, ShapeCastOp, ShuffleOp,
                   ToElementsOp, TransposeOp>(op);
}

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_TRANSFORMS_MOVES_H
