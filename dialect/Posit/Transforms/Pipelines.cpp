//===- Pipelines.cpp - From posit ops to the LLVM dialect -----------------===//

#include "dialect/Posit/Transforms/Passes.h"

#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace pq;

void posit::buildBufferizePipeline(OpPassManager &passes) {
  passes.addPass(createConvertElementwiseToLinalgPass());
  passes.addPass(createLowerToLibrary());
  bufferization::OneShotBufferizePassOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.functionBoundaryTypeConversion =
      bufferization::LayoutMapOption::IdentityLayoutMap;
  passes.addPass(bufferization::createOneShotBufferizePass(options));
  bufferization::buildBufferDeallocationPipeline(passes, {});
  passes.addPass(createConvertBufferizationToMemRefPass());
  passes.addPass(createConvertLinalgToLoopsPass());
}

void posit::buildToLlvmPipeline(OpPassManager &passes) {
  passes.addPass(createLowerToLibrary());
  passes.addPass(createConvertVectorToSCFPass());
  passes.addPass(memref::createExpandStridedMetadataPass());
  passes.addPass(createLowerAffinePass());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createConvertMathToLLVMPass());
  passes.addPass(createConvertMathToLibmPass());
  passes.addPass(createConvertVectorToLLVMPass());
  passes.addPass(createArithToLLVMConversionPass());
  passes.addPass(createFinalizeMemRefToLLVMConversionPass());
  passes.addPass(createConvertFuncToLLVMPass());
  passes.addPass(createConvertControlFlowToLLVMPass());
  passes.addPass(createConvertIndexToLLVMPass());
  passes.addPass(createUBToLLVMConversionPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
}

void posit::registerPositPipelines() {
  const PassPipelineRegistration<> bufferize(
      "posit-bufferize", "Lowers posit ops on tensors to loops over buffers",
      buildBufferizePipeline);
  const PassPipelineRegistration<> toLlvm(
      "posit-to-llvm", "Lowers a posit program to the LLVM dialect",
      buildToLlvmPipeline);
}
