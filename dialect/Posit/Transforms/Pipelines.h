//===- Pipelines.h - From posit ops to the LLVM dialect -------------------===//

#ifndef PQ_DIALECT_POSIT_TRANSFORMS_PIPELINES_H
#define PQ_DIALECT_POSIT_TRANSFORMS_PIPELINES_H

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace pq::posit {

/// Lowers the posit ops of a program with tensors, and leaves loops over
/// buffers. The dialects' bufferization models must be registered.
void buildBufferizePipeline(mlir::OpPassManager &passes);

/// Lowers a program without tensors to the LLVM dialect.
void buildToLlvmPipeline(mlir::OpPassManager &passes);

/// Registers them as `posit-bufferize` and `posit-to-llvm`.
void registerPositPipelines();

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_TRANSFORMS_PIPELINES_H
