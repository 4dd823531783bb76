//===- posit-opt.cpp - Runs any pass alone, on textual IR -----------------===//

#include "codegen/IR/ProgramOps.h"
#include "codegen/Passes.h"
#include "dialect/NN/IR/NNOps.h"
#include "dialect/NN/Transforms/Passes.h"
#include "dialect/Posit/IR/PositDialect.h"
#include "dialect/Posit/Transforms/Passes.h"
#include "quantizer/Passes.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  registry.insert<pq::nn::NNDialect, pq::posit::PositDialect,
                  pq::program::ProgramDialect>();

  mlir::registerAllPasses();
  pq::codegen::registerCodegenPasses();
  pq::codegen::registerGenerateKernels();
  pq::quantizer::registerQuantizerPasses();
  pq::nn::registerNNPasses();
  pq::nn::registerFusionPipeline();
  pq::posit::registerPositPipelines();
  pq::posit::registerPositPasses();

  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "The posit dialect's optimizer", registry));
}
