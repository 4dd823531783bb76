//===- PlanFiles.cpp - Writes a plan into a folder ------------------------===//

#include "tools/driver/PlanFiles.h"

#include "tools/driver/BuiltLibrary.h"

using namespace pq;

llvm::Error driver::writePlanFiles(const quantizer::Plan &plan,
                                   const Path &folder) {
  return writeFile(folder / planFileName, quantizer::printPlan(plan));
}
