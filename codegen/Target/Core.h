//===- Core.h - A target's posit hardware ---------------------------------===//

#ifndef PQ_CODEGEN_TARGET_CORE_H
#define PQ_CODEGEN_TARGET_CORE_H

#include "codegen/Target/Target.h"

namespace pq::codegen {

/// The format of the posit unit or of the hooks, if there is either.
inline std::optional<PositFormat> getCoreFormat(const Target &target) {
  return target.positUnit ? target.positUnit->format : target.hooks;
}

} // namespace pq::codegen

#endif // PQ_CODEGEN_TARGET_CORE_H
