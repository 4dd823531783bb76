//===- PlanFiles.cpp - Reads and writes the files of a plan ---------------===//

#include "driver/Folder/OutputFolder.h"
#include "quantizer/Plan/RoundedWeights.h"

using namespace pq;

llvm::Expected<quantizer::Plan>
driver::readPlanFiles(const Path &path, const Listener &listener) {
  const Path folder = Path(path).replace_filename(".");
  // A killed build may have replaced the plan but not its rounded weights.
  if (llvm::Error error = OutputFolder::recover(folder, listener))
    return error;
  auto plan = quantizer::readPlan(path.string(), listener.warning);
  // Up to version 3, only the plan's manifest named the columns.
  if (plan && plan->model.columns.empty() && path.filename() == planFileName)
    if (auto manifest = expectedToOptional(Manifest::read(folder)))
      plan->model.columns = manifest->table.columns;
  return plan;
}

llvm::Error driver::writePlanFiles(const quantizer::Plan &plan,
                                   const Path &folder) {
  if (quantizer::hasRoundedWeights(plan))
    if (llvm::Error error =
            writeFile(folder / quantizer::roundedWeightsFileName.str(),
                      [&](llvm::raw_ostream &stream) {
                        quantizer::writeRoundedWeights(plan, stream);
                        return llvm::Error::success();
                      }))
      return error;
  return writeFile(folder / planFileName, quantizer::printPlan(plan));
}
