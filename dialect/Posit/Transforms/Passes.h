//===- Passes.h - Passes on posit ops -------------------------------------===//

#ifndef PQ_DIALECT_POSIT_TRANSFORMS_PASSES_H
#define PQ_DIALECT_POSIT_TRANSFORMS_PASSES_H

#include "posit/Format.h"

#include "mlir/Pass/Pass.h"

namespace pq::posit {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "dialect/Posit/Transforms/Passes.h.inc"

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_TRANSFORMS_PASSES_H
