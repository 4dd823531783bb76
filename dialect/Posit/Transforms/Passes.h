//===- Passes.h - Passes on posit ops -------------------------------------===//

#ifndef PQ_DIALECT_POSIT_TRANSFORMS_PASSES_H
#define PQ_DIALECT_POSIT_TRANSFORMS_PASSES_H

#include "posit/Format.h"

#include "mlir/Pass/Pass.h"

namespace pq::posit {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "dialect/Posit/Transforms/Passes.h.inc"

/// Lowers the posit ops of a program with tensors, and leaves loops over
/// buffers. The dialects' bufferization models must be registered.
void buildBufferizePipeline(mlir::OpPassManager &passes);

/// Lowers a program without tensors to the LLVM dialect.
void buildToLlvmPipeline(mlir::OpPassManager &passes);

/// Registers them as `posit-bufferize` and `posit-to-llvm`.
void registerPositPipelines();

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_TRANSFORMS_PASSES_H
