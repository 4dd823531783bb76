//===- Selection.h - The end of a network that selects from its results ---===//

#ifndef PQ_DIALECT_NN_TRANSFORMS_SELECTION_H
#define PQ_DIALECT_NN_TRANSFORMS_SELECTION_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::nn {

/// What a fused network gives to its selection, and the outputs that do not
/// depend on that. It is empty unless layers of weights lead to a selection.
///
/// A selection is what decides a length, such as a detector's suppression, and
/// all that follows it, if no layer of weights does. The least noise can change
/// its rows, so accuracy is judged on what goes into it.
llvm::SmallVector<mlir::Value> findCandidates(mlir::func::FuncOp network);

/// Makes those the outputs, and removes the selection.
void cutSelection(mlir::func::FuncOp network);

} // namespace pq::nn

#endif // PQ_DIALECT_NN_TRANSFORMS_SELECTION_H
