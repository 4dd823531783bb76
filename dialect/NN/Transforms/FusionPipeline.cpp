//===- FusionPipeline.cpp - From an imported network to kernels -----------===//

#include "dialect/NN/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace pq;

void nn::buildFusionPipeline(OpPassManager &pipeline) {
  OpPassManager &network = pipeline.nest<func::FuncOp>();
  network.addPass(createOrientScores());
  network.addPass(createSinkTransposes());
  network.addPass(createReassembleSoftmax());
  network.addPass(createFoldChannelOps());
  network.addPass(createRemoveDeadChannels());
  network.addPass(createSplitPools());
  network.addPass(createFormKernels());
  network.addPass(createMarkStart());
}

void nn::registerFusionPipeline() {
  PassPipelineRegistration<>(
      "nn-fuse", "Turns an imported network into kernels", buildFusionPipeline);
}
