//===- PlanFiles.cpp - Writes a plan into a folder ------------------------===//

#include "tools/driver/PlanFiles.h"

#include "quantizer/RoundedWeights.h"
#include "tools/driver/BuiltLibrary.h"

using namespace pq;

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
