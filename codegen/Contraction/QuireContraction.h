//===- QuireContraction.h - Exact products of any formats -----------------===//

#ifndef PQ_CODEGEN_CONTRACTION_QUIRECONTRACTION_H
#define PQ_CODEGEN_CONTRACTION_QUIRECONTRACTION_H

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// As emitContraction, in a quire of as many int64 as the operands need. Of
/// `plan` it takes only the shape and the weights.
void emitQuireContraction(mlir::Value tensor, mlir::Operation *contraction,
                          const ContractionPlan &plan, Buffer destination,
                          Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_QUIRECONTRACTION_H
