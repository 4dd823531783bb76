//===- Origin.h - The ONNX node that an op came from ----------------------===//
//
// The origin travels in an op's location, so every rewrite carries it along.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DIALECT_NN_IR_ORIGIN_H
#define PQ_DIALECT_NN_IR_ORIGIN_H

#include "mlir/IR/Location.h"

namespace pq::nn {

struct Origin {
  /// The ONNX tensor that the op computes, or helps to compute.
  llvm::StringRef tensor;
  llvm::StringRef node;
  llvm::StringRef opType;

  /// Every field is empty for an op that no importer made.
  static Origin of(mlir::Location location);

  mlir::Location toLocation(mlir::MLIRContext *context) const;
};

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_ORIGIN_H
