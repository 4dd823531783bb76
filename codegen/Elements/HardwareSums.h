//===- HardwareSums.h - Reductions and pools in the core's quire ----------===//

#ifndef PQ_CODEGEN_ELEMENTS_HARDWARESUMS_H
#define PQ_CODEGEN_ELEMENTS_HARDWARESUMS_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// An element of `tensor`, if it sums stored posits or products of two. Any
/// other float would cost more to turn into posits than to add.
std::optional<Lanes> sumInHardware(Evaluator &evaluator, mlir::Value tensor,
                                   At at);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_HARDWARESUMS_H
