//===- BodyInterpreter.h - Runs the scalar code of an nn.map --------------===//

#ifndef PQ_IMPORTER_FOLD_BODYINTERPRETER_H
#define PQ_IMPORTER_FOLD_BODYINTERPRETER_H

#include "importer/Fold/Elements.h"

#include "llvm/Support/Error.h"

namespace pq::importer {

/// Runs a map's body on a batch of elements, one op at a time.
class BodyInterpreter {
public:
  BodyInterpreter(mlir::Block &body, int64_t capacity);

  /// Where the caller puts the batch of an argument.
  Cell *getArgument(unsigned index) {
    return getCells(body.getArgument(index));
  }

  /// Gives the yielded batch. A guard that does not hold is an error.
  llvm::Expected<llvm::ArrayRef<Cell>> run(int64_t count);

private:
  Cell *getCells(mlir::Value value) { return cells[value].data(); }
  llvm::Error execute(mlir::Operation &op, llvm::MutableArrayRef<Cell> results);

  mlir::Block &body;
  llvm::DenseMap<mlir::Value, std::vector<Cell>> cells;
};

} // namespace pq::importer

#endif // PQ_IMPORTER_FOLD_BODYINTERPRETER_H
