//===- FuzzModel.cpp - Imports any bytes as an ONNX file ------------------===//

#include "dialect/NN/Transforms/Passes.h"
#include "dialect/Posit/IR/PositDialect.h"
#include "importer/Importer.h"
#include "tests/fuzz/Fuzz.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace pq;

llvm::Error fuzz::tryInput(StringRef bytes) {
  auto model = importer::OnnxModel::load(saveFile("work/model.onnx", bytes));
  if (!model)
    return model.takeError();
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<posit::PositDialect>();
  auto module = model->import(context, {});
  if (!module)
    return module.takeError();
  PassManager fusion(&context);
  nn::buildFusionPipeline(fusion);
  if (failed(fusion.run(**module)))
    reportFinding("a model that was imported cannot be fused");
  return llvm::Error::success();
}
