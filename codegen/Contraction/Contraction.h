//===- Contraction.h - Convolutions and matrix products -------------------===//

#ifndef PQ_CODEGEN_CONTRACTION_CONTRACTION_H
#define PQ_CODEGEN_CONTRACTION_CONTRACTION_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// Stores `tensor`, which follows elementwise from `contraction`.
void emitContraction(mlir::Value tensor, mlir::Operation *contraction,
                     Buffer destination, Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_CONTRACTION_H
