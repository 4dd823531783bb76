//===- Passes.h - The quantizer's passes ----------------------------------===//

#ifndef PQ_QUANTIZER_PASSES_H
#define PQ_QUANTIZER_PASSES_H

#include "mlir/Pass/Pass.h"

namespace pq::quantizer {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "quantizer/Passes.h.inc"

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_PASSES_H
