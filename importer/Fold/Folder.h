//===- Folder.h - Replaces ops of constants with constants ----------------===//

#ifndef PQ_IMPORTER_FOLD_FOLDER_H
#define PQ_IMPORTER_FOLD_FOLDER_H

#include "importer/Fold/Evaluate.h"
#include "importer/Fold/SizeRules.h"
#include "importer/Tensor.h"

namespace pq::importer {

/// Folds a block while it grows, one ONNX node at a time.
class Folder {
public:
  Folder(mlir::Block &block, int64_t storedBytes)
      : block(block), budget{maxFoldedBytes + (maxFoldedGrowth * storedBytes)} {
  }

  /// Folds the ops added since the last call, updates `results`, and erases
  /// the new ops that they do not need. After an error, all of them are gone.
  llvm::Error foldNewOps(llvm::MutableArrayRef<Tensor> results);

  /// Erases the ops added since the last fold.
  void discardNewOps() { keepOnly({}); }

  /// Erases the ops that the finished block does not need, and frees the blobs
  /// that only those held.
  void eraseDeadOps();

  SizeRules rules;

private:
  llvm::iterator_range<mlir::Block::iterator> getNewOps();
  llvm::Error fold(mlir::Operation *op, llvm::MutableArrayRef<Tensor> results);
  void addRules(mlir::Operation *op);
  mlir::Value simplify(mlir::Operation *op);
  void keepOnly(llvm::ArrayRef<Tensor> results);
  void nameNewConstants(llvm::ArrayRef<Tensor> results);
  void erase(mlir::Operation *op);

  mlir::Block &block;
  FoldingBudget budget;
  mlir::Operation *lastFolded = nullptr;
  /// How many constants share each blob.
  llvm::DenseMap<mlir::AsmDialectResourceHandle, int> blobUsers;
};

} // namespace pq::importer

#endif // PQ_IMPORTER_FOLD_FOLDER_H
