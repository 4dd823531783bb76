//===- Stepwise.h - Networks whose kernels run one at a time --------------===//

#ifndef PQ_DIALECT_NN_IR_STEPWISE_H
#define PQ_DIALECT_NN_IR_STEPWISE_H

#include "llvm/ADT/StringRef.h"

namespace pq::nn {

/// A unit attribute of a network in which each kernel reads only inputs and
/// constants, and gives an output. Its last input is an i32, the number of an
/// output, and a call computes that one alone.
inline constexpr llvm::StringLiteral stepwiseAttrName = "nn.stepwise";

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_STEPWISE_H
