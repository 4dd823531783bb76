//===- InputRounding.h - Products that round their input to int16 ---------===//

#ifndef PQ_DIALECT_NN_IR_INPUTROUNDING_H
#define PQ_DIALECT_NN_IR_INPUTROUNDING_H

#include "mlir/IR/Operation.h"

namespace pq::nn {

/// Lets a contraction round the channels at each position of its input to int16
/// counts of one unit. A convolution that is not pointwise has one unit in all.
inline constexpr llvm::StringLiteral roundsInputAttrName = "nn.rounds_input";

/// Has a contraction round its input to counts of -127 to 127 instead, under
/// float arithmetic.
inline constexpr llvm::StringLiteral roundsToBytesAttrName =
    "nn.rounds_input_to_bytes";

/// Whether each sum reads just one position, and no padding.
bool isPointwise(mlir::Operation *contraction);

/// Whether it is pointwise, or is a plain convolution of a single image.
bool canRoundInput(mlir::Operation *contraction);

/// Whether each sum reads just one position, and there are products enough to
/// pay for the rounding.
bool gainsByRoundingInput(mlir::Operation *contraction);

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_INPUTROUNDING_H
