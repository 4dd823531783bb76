//===- StandIn.h - Software that stands in for posit hardware -------------===//

#ifndef PQ_CODEGEN_OBJECT_STANDIN_H
#define PQ_CODEGEN_OBJECT_STANDIN_H

#include "codegen/Target/Target.h"

namespace pq::codegen {

/// An object that lets a library run where its posit hardware is absent: the
/// Xposit trap handler, or the hooks on the posit library. Both are empty for
/// a target with no such hardware.
struct StandIn {
  llvm::StringRef fileName;
  std::string object;

  static llvm::Expected<StandIn> of(const Target &target);
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_STANDIN_H
