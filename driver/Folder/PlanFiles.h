//===- PlanFiles.h - Reads and writes the files of a plan -----------------===//

#ifndef PQ_DRIVER_FOLDER_PLANFILES_H
#define PQ_DRIVER_FOLDER_PLANFILES_H

#include "driver/Folder/Files.h"
#include "driver/Options/Listener.h"
#include "quantizer/Plan/Plan.h"

namespace pq::driver {

/// Reads the plan that --plan names, with its rounded weights.
llvm::Expected<quantizer::Plan> readPlanFiles(const Path &path,
                                              const Listener &listener);

/// Writes plan.json, and the file of rounded weights if the plan has any.
llvm::Error writePlanFiles(const quantizer::Plan &plan, const Path &folder);

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_PLANFILES_H
