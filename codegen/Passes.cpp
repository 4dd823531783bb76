//===- Passes.cpp - The passes of code generation -------------------------===//

#include "codegen/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace pq;

void codegen::buildProgramPipeline(OpPassManager &passes,
                                   const std::string &target,
                                   int64_t arenaLimit) {
  passes.addPass(createChooseNanChecks());
  passes.addPass(createFitArena({target, arenaLimit}));
  passes.addPass(createPlanContractions({target}));
  passes.addPass(createPackWeights({target}));
  passes.addPass(createFormEntryPoints());
  passes.addPass(createSkipBranches());
  passes.addPass(createEmitKernels({target}));
  passes.addPass(createMergeKernels());
  passes.addPass(createPlanArena());
  passes.addPass(createLinkWeights());
}

namespace {
struct Options : PassPipelineOptions<Options> {
  Option<std::string> target{*this, "target", llvm::cl::init("host"),
                             llvm::cl::desc("As posit-quantize names it")};
  Option<std::string> name{*this, "name", llvm::cl::init("model"),
                           llvm::cl::desc("The C prefix")};
  Option<int64_t> arenaLimit{*this, "arena-limit", llvm::cl::init(INT64_MAX),
                             llvm::cl::desc("In bytes")};
};
} // namespace

void codegen::registerGenerateKernels() {
  PassPipelineRegistration<Options>(
      "posit-generate-kernels",
      "Turns a network of kernels into loops over vectors and a C interface",
      [](OpPassManager &passes, const Options &options) {
        buildProgramPipeline(passes, options.target, options.arenaLimit);
        passes.addPass(createEmitEntryPoints({options.target, options.name}));
      });
}
