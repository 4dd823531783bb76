//===- PlanFiles.cpp - Writes a plan into a folder ------------------------===//

#include "tools/driver/PlanFiles.h"

#include "quantizer/RoundedWeights.h"
#include "tools/driver/BuiltLibrary.h"

using namespace pq;

llvm::Error driver::writePlanFiles(const quantizer::Plan &plan,
                                   const Path &folder) {
  if (quantizer::hasRoundedWeights(plan)) {
    const Path path = folder / quantizer::roundedWeightsFileName.str();
    std::error_code code;
    llvm::raw_fd_ostream stream(path.string(), code);
    if (code)
      return makeFileError("write", path, code);
    quantizer::writeRoundedWeights(plan, stream);
    if (llvm::Error error = closeFile(stream, path))
      return error;
  }
  return writeFile(folder / planFileName, quantizer::printPlan(plan));
}
