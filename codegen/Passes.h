//===- Passes.h - The passes of code generation ---------------------------===//

#ifndef PQ_CODEGEN_PASSES_H
#define PQ_CODEGEN_PASSES_H

#include "codegen/IR/ProgramOps.h"
#include "codegen/Target/Target.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"

namespace pq::codegen {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "codegen/Passes.h.inc"

/// The passes of `posit-generate-kernels`, but for the last, which emits the
/// entry points.
void buildProgramPipeline(mlir::OpPassManager &passes,
                          const std::string &target, int64_t arenaLimit);
void registerGenerateKernels();

/// The base of a pass that has the option `target`.
template <typename Generated>
struct TargetPass : Generated {
  using Generated::Generated;

  virtual mlir::LogicalResult run(mlir::ModuleOp module,
                                  const Target &target) = 0;

  void runOnOperation() final {
    mlir::ModuleOp module = this->getOperation();
    llvm::Expected<Target> target = Target::lookup(this->targetName);
    if (!target)
      module.emitError(llvm::toString(target.takeError()));
    if (!target || failed(run(module, *target)))
      this->signalPassFailure();
  }
};

/// Such as "node 'fc' (Gemm)".
std::string describeOrigin(mlir::Location location);

} // namespace pq::codegen

#endif // PQ_CODEGEN_PASSES_H
