//===- HardwareSums.h - Reductions and pools in the core's quire ----------===//

#ifndef PQ_CODEGEN_ELEMENTS_HARDWARESUMS_H
#define PQ_CODEGEN_ELEMENTS_HARDWARESUMS_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// An element of `op`, if the target has posit hardware and `op` sums stored
/// posits or products of two. Any other float would cost more to turn into
/// posits than to add.
std::optional<Lanes> sumInHardware(nn::ReduceOp op, llvm::ArrayRef<Index> at,
                                   Evaluator &evaluator);
std::optional<Lanes> sumInHardware(nn::PoolOp op, llvm::ArrayRef<Index> at,
                                   Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_HARDWARESUMS_H
