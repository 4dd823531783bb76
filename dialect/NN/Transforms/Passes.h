//===- Passes.h - Passes on networks of nn ops ----------------------------===//

#ifndef PQ_DIALECT_NN_TRANSFORMS_PASSES_H
#define PQ_DIALECT_NN_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace pq::nn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "dialect/NN/Transforms/Passes.h.inc"

/// The attribute of a network that counts the bytes of constants that went with
/// its dead channels.
inline constexpr llvm::StringLiteral removedBytesName = "nn.removed_bytes";

/// Adds, to a pipeline on modules, the passes that turn an imported network
/// into constants and kernels.
void buildFusionPipeline(mlir::OpPassManager &pipeline);

/// Registers that pipeline as `nn-fuse`.
void registerFusionPipeline();

} // namespace pq::nn

#endif // PQ_DIALECT_NN_TRANSFORMS_PASSES_H
