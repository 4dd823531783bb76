//===- Spelling.h - Suggests the name that was meant ----------------------===//

#ifndef PQ_SUPPORT_SPELLING_H
#define PQ_SUPPORT_SPELLING_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace pq {

/// Finds the known name that is nearest to a mistyped one.
class Spelling {
public:
  explicit Spelling(llvm::StringRef typed) : typed(typed) {}

  Spelling &consider(llvm::StringRef known);

  template <typename Range>
  Spelling &considerAll(const Range &names) {
    for (const auto &name : names)
      consider(name);
    return *this;
  }

  /// " (did you mean 'NAME'?)", or nothing if no name is near.
  std::string suggest() const;

private:
  llvm::StringRef typed;
  std::string nearest;
  size_t distance = 0;
};

} // namespace pq

#endif // PQ_SUPPORT_SPELLING_H
