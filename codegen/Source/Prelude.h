//===- Prelude.h - The helpers that C source starts with ------------------===//

#ifndef PQ_CODEGEN_SOURCE_PRELUDE_H
#define PQ_CODEGEN_SOURCE_PRELUDE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

#include <map>
#include <string>

namespace pq::codegen {

/// Gathers the helpers that are called, since a compiler warns of any other.
class Prelude {
public:
  /// A call of `helper`, in its form for `type`: `u8`, `u16`, `u32`, `u64`,
  /// `f32` or `ptr`.
  std::string call(llvm::StringRef helper, llvm::StringRef type,
                   llvm::ArrayRef<std::string> arguments);

  std::string print() const;

private:
  /// By name.
  std::map<std::string, std::string> definitions;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_SOURCE_PRELUDE_H
