//===- Sequential.h - Scans, top-k, scatters and recurrences --------------===//

#ifndef PQ_CODEGEN_KERNELS_SEQUENTIAL_H
#define PQ_CODEGEN_KERNELS_SEQUENTIAL_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// Stores the result of an op for which nn::isSequential holds.
void emitSequential(mlir::Operation *op, Buffer destination,
                    Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_SEQUENTIAL_H
