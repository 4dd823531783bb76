//===- Target.h - The machines that we compile for ------------------------===//

#ifndef PQ_CODEGEN_TARGET_H
#define PQ_CODEGEN_TARGET_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace pq::codegen {

struct VectorIsa;

struct Target {
  /// As `--target` spells it.
  std::string name;
  std::string triple;
  std::string cpu;
  /// In LLVM's syntax: "+avx2,+fma".
  std::string features;
  const VectorIsa *isa = nullptr;

  /// An error lists the known names.
  static llvm::Expected<Target> lookup(llvm::StringRef name);

  /// An error names the feature that this machine lacks.
  llvm::Error checkRunsOnHost() const;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_TARGET_H
