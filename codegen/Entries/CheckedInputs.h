//===- CheckedInputs.h - Which inputs must be finite ----------------------===//

#ifndef PQ_CODEGEN_ENTRIES_CHECKEDINPUTS_H
#define PQ_CODEGEN_ENTRIES_CHECKEDINPUTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::codegen {

/// For each input, whether it holds floats that reach a layer of weights
/// through nothing but rearrangements and plain arithmetic. NaN and infinity
/// can mean nothing there, whereas a model may test for them, clip them or mask
/// by them.
std::vector<bool> findCheckedInputs(mlir::func::FuncOp network);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ENTRIES_CHECKEDINPUTS_H
