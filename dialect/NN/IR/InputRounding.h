//===- InputRounding.h - Products that round their input to int16 ---------===//

#ifndef PQ_DIALECT_NN_IR_INPUTROUNDING_H
#define PQ_DIALECT_NN_IR_INPUTROUNDING_H

#include "mlir/IR/Operation.h"

namespace pq::nn {

/// Lets a contraction round the channels at each position of its input to int16
/// counts of one unit.
inline constexpr llvm::StringLiteral roundsInputAttrName = "nn.rounds_input";

/// Whether each sum reads just one position, and there are products enough to
/// pay for the rounding.
bool gainsByRoundingInput(mlir::Operation *contraction);

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_INPUTROUNDING_H
