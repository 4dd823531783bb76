//===- Passes.h - The passes of code generation ---------------------------===//

#ifndef PQ_CODEGEN_PASSES_H
#define PQ_CODEGEN_PASSES_H

#include "codegen/Target/Target.h"

#include "mlir/Pass/Pass.h"

namespace pq::codegen {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "codegen/Passes.h.inc"

/// The passes of `posit-generate-kernels`, but for the last, which emits the
/// entry points.
void buildProgramPipeline(mlir::OpPassManager &passes,
                          const std::string &target);
void registerGenerateKernels();

/// What a pass's `target` option names, or nothing after a diagnostic on `op`.
std::optional<Target> lookupTarget(llvm::StringRef spec, mlir::Operation *op);

/// Such as "node 'fc' (Gemm)".
std::string describeOrigin(mlir::Location location);

} // namespace pq::codegen

#endif // PQ_CODEGEN_PASSES_H
