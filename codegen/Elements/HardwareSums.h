//===- HardwareSums.h - Stored posits in the core's quire -----------------===//

#ifndef PQ_CODEGEN_ELEMENTS_HARDWARESUMS_H
#define PQ_CODEGEN_ELEMENTS_HARDWARESUMS_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// Whether the core's format holds every code of `op`, and it has no offset.
bool isWidenedExactly(posit::DequantizeOp op, PositFormat core);

/// The scale of a float tensor that is only views of zeros and of such posits,
/// if they all have the same.
std::optional<float> findSharedScale(mlir::Value tensor, PositFormat core);

/// An element of such a tensor without its scale, as a code of the core's
/// format in its storage type. This opens no sum.
Lanes evaluateCoreCode(Evaluator &evaluator, mlir::Value tensor, At at);

/// An element of `tensor`, if it sums stored posits or products of two. Any
/// other float would cost more to turn into posits than to add.
std::optional<Lanes> sumInHardware(Evaluator &evaluator, mlir::Value tensor,
                                   At at);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_HARDWARESUMS_H
