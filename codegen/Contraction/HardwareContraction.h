//===- HardwareContraction.h - Contractions in the core's quire -----------===//

#ifndef PQ_CODEGEN_CONTRACTION_HARDWARECONTRACTION_H
#define PQ_CODEGEN_CONTRACTION_HARDWARECONTRACTION_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// As emitContraction, for a target with posit hardware.
void emitHardwareContraction(mlir::Value tensor, mlir::Operation *contraction,
                             Buffer destination, Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_HARDWARECONTRACTION_H
