//===- BodyInterpreter.h - Runs the scalar code of an nn.map --------------===//

#ifndef PQ_DIALECT_NN_IR_BODYINTERPRETER_H
#define PQ_DIALECT_NN_IR_BODYINTERPRETER_H

#include "dialect/NN/IR/NNOps.h"

#include "llvm/Support/Error.h"

namespace pq::nn {

/// An element of any type: a float held exactly, or a sign-extended integer.
union Cell {
  double real;
  int64_t integer;
};

/// Rounds floats, or wraps integers, to the values that `type` has.
void narrowCells(llvm::MutableArrayRef<Cell> cells, mlir::Type type);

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

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_BODYINTERPRETER_H
