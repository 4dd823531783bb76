//===- ChooseInputChecks.h - Which inputs must be numbers -----------------===//

#ifndef PQ_CODEGEN_PROGRAM_CHOOSEINPUTCHECKS_H
#define PQ_CODEGEN_PROGRAM_CHOOSEINPUTCHECKS_H

#include "codegen/Program/InputCheck.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::codegen {

/// The contractions of which an operand depends on no input.
llvm::DenseSet<mlir::Operation *>
findLayersOfWeights(mlir::func::FuncOp network);

/// An input refuses what would reach a layer of weights, where NaN and infinity
/// can mean nothing. On the way a model may test for either, and clip an
/// infinity or mask by it.
std::vector<InputCheck> chooseInputChecks(mlir::func::FuncOp network);

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_CHOOSEINPUTCHECKS_H
