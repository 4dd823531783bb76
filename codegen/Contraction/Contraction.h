//===- Contraction.h - Convolutions and matrix products -------------------===//

#ifndef PQ_CODEGEN_CONTRACTION_CONTRACTION_H
#define PQ_CODEGEN_CONTRACTION_CONTRACTION_H

#include "codegen/Contraction/ContractionEpilogue.h"

namespace pq::codegen {

// Each stores `tensor`, which follows elementwise from `contraction`.

/// In register tiles, or in a software quire if the plan says so.
void emitContraction(mlir::Value tensor, mlir::Operation *contraction,
                     Buffer destination, Evaluator &evaluator);

/// In a quire of as many int64 as the operands need.
void emitQuireContraction(mlir::Value tensor, mlir::Operation *contraction,
                          const ContractionPlan &plan, Buffer destination,
                          Evaluator &evaluator);

/// In the quire of a target with posit hardware.
void emitHardwareContraction(mlir::Value tensor, mlir::Operation *contraction,
                             Buffer destination, Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_CONTRACTION_H
