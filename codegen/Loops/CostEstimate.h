//===- CostEstimate.h - Roughly what emitted code costs -------------------===//

#ifndef PQ_CODEGEN_LOOPS_COSTESTIMATE_H
#define PQ_CODEGEN_LOOPS_COSTESTIMATE_H

#include "codegen/Target/VectorIsa.h"

#include "mlir/IR/Block.h"

namespace pq::codegen {

/// The likely passes of a loop whose length depends on the sizes of a call.
inline constexpr llvm::StringLiteral passesAttrName = "posit.passes";
/// The passes of a loop that threads share, whose bounds are no constants.
inline constexpr llvm::StringLiteral sharedCountAttrName = "posit.shared_count";

/// Roughly the instructions that running `block` takes. Sharing a loop does not
/// change it, so a threaded build makes the same choices as any other.
double estimateCost(mlir::Block &block, const VectorIsa &machine);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_COSTESTIMATE_H
