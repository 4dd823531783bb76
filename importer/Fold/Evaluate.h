//===- Evaluate.h - Computes the nn ops whose result is known -------------===//

#ifndef PQ_IMPORTER_FOLD_EVALUATE_H
#define PQ_IMPORTER_FOLD_EVALUATE_H

#include "mlir/IR/BuiltinAttributeInterfaces.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

namespace pq::importer {

/// The bytes that all the folded constants of one model may take.
struct FoldingBudget {
  int64_t limit;
  int64_t used = 0;
};

/// The result of an op whose operands are constant, or whose result or summed
/// axis is empty. Null for an op that is left to run on the device.
llvm::Expected<mlir::ElementsAttr> evaluate(mlir::Operation *op,
                                            FoldingBudget &budget);

} // namespace pq::importer

#endif // PQ_IMPORTER_FOLD_EVALUATE_H
