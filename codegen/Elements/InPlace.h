//===- InPlace.h - The operands that a kernel may overwrite ---------------===//

#ifndef PQ_CODEGEN_ELEMENTS_INPLACE_H
#define PQ_CODEGEN_ELEMENTS_INPLACE_H

#include "dialect/NN/IR/NNOps.h"

namespace pq::codegen {

/// Whether each element of `operand` is read only for the element of the result
/// that would overwrite it. The kernel must also store each element once.
bool isReadInStep(nn::KernelOp kernel, mlir::Value operand);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_INPLACE_H
