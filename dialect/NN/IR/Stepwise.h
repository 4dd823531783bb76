//===- Stepwise.h - Networks whose kernels run one at a time --------------===//

#ifndef PQ_DIALECT_NN_IR_STEPWISE_H
#define PQ_DIALECT_NN_IR_STEPWISE_H

#include "llvm/ADT/StringRef.h"

namespace pq::nn {

/// A unit attribute of a network in which each kernel reads only inputs and
/// constants, and gives an output. A call then runs just the kernels whose
/// outputs are not null.
inline constexpr llvm::StringLiteral stepwiseAttrName = "nn.stepwise";

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_STEPWISE_H
