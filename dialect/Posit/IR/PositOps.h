//===- PositOps.h - Ops of the posit dialect ------------------------------===//

#ifndef PQ_DIALECT_POSIT_IR_POSITOPS_H
#define PQ_DIALECT_POSIT_IR_POSITOPS_H

#include "dialect/Posit/IR/Counts.h"
#include "dialect/Posit/IR/PositDialect.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "dialect/Posit/IR/PositOps.h.inc"

namespace pq::posit {

/// Whether constants can be made in the shape of each operand and result.
bool hasStaticShapes(mlir::Operation *op);

/// That of a posit.quantize or a posit.dequantize.
template <typename Op>
std::optional<Window> getWindow(Op op) {
  std::optional<llvm::ArrayRef<float>> ends = op.getWindow();
  return ends ? std::optional(Window{ends->front(), ends->back()})
              : std::nullopt;
}

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_IR_POSITOPS_H
