//===- NormRows.h - Computes a norm one row at a time ---------------------===//

#ifndef PQ_CODEGEN_KERNELS_NORMROWS_H
#define PQ_CODEGEN_KERNELS_NORMROWS_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// Statistics that all come of the same rows. Each row is decoded once, and
/// stays in scratch memory while it is reduced and normalized.
class NormRows {
public:
  /// `ops` are all that will be evaluated within a row, in order. Nothing if
  /// the statistics are not of rows, or if whole tensors suit the target
  /// better.
  static std::optional<NormRows>
  find(llvm::ArrayRef<mlir::Operation *> statistics,
       llvm::ArrayRef<mlir::Operation *> ops, const Evaluator &evaluator);

  bool covers(mlir::Value tensor) const {
    return nn::haveSamePositions(tensor, whole);
  }

  /// Stores `tensor`, which has an element for each of the rows' own.
  void store(mlir::Value tensor, Buffer destination, Evaluator &evaluator);

  /// Leaves just the statistics in scratch memory.
  void holdStatistics(Evaluator &evaluator);

private:
  void forEachRow(Evaluator &evaluator, WorkPartition *partition,
                  llvm::function_ref<void(Evaluator &, const Index &)> body);

  llvm::SmallVector<mlir::Value> statistics;
  /// What several passes over a row read.
  mlir::Value source;
  /// A tensor of all the rows, and one with an element for each.
  mlir::Value whole;
  mlir::Value summary;
  int64_t rows = 0;
  int64_t length = 0;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_NORMROWS_H
