//===- PlanFiles.h - Writes a plan into a folder --------------------------===//

#ifndef PQ_TOOLS_DRIVER_PLANFILES_H
#define PQ_TOOLS_DRIVER_PLANFILES_H

#include "quantizer/Plan.h"
#include "tools/driver/Files.h"

namespace pq::driver {

/// Writes plan.json, and the file of rounded weights if the plan has any.
llvm::Error writePlanFiles(const quantizer::Plan &plan, const Path &folder);

} // namespace pq::driver

#endif // PQ_TOOLS_DRIVER_PLANFILES_H
