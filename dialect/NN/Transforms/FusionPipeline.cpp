//===- FusionPipeline.cpp - From an imported network to kernels -----------===//

#include "dialect/NN/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace pq;

void nn::buildFusionPipeline(OpPassManager &pipeline, bool keepDeadChannels,
                             bool storeScores) {
  OpPassManager &network = pipeline.nest<func::FuncOp>();
  if (!storeScores)
    network.addPass(createOrientScores());
  network.addPass(createSinkTransposes());
  network.addPass(createReassembleSoftmax());
  network.addPass(createFoldChannelOps());
  if (!keepDeadChannels)
    network.addPass(createRemoveDeadChannels());
  network.addPass(createSplitPools());
  network.addPass(createFormKernels({storeScores}));
}

void nn::registerFusionPipeline() {
  PassPipelineRegistration<>(
      "nn-fuse", "Turns an imported network into kernels",
      [](OpPassManager &pipeline) { buildFusionPipeline(pipeline); });
}
