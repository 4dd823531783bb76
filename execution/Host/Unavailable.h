//===- Unavailable.h - A library that cannot be run here ------------------===//

#ifndef PQ_EXECUTION_HOST_UNAVAILABLE_H
#define PQ_EXECUTION_HOST_UNAVAILABLE_H

#include "llvm/Support/Error.h"

namespace pq::execution {

/// QEMU or a C compiler is missing, or no board fits. The library is not at
/// fault.
class Unavailable : public llvm::ErrorInfo<Unavailable, llvm::StringError> {
public:
  // NOLINTNEXTLINE(readability-identifier-naming): LLVM fixes the name.
  static inline char ID = 0;

  explicit Unavailable(const llvm::Twine &reason)
      : ErrorInfo(reason, llvm::inconvertibleErrorCode()) {}
};

} // namespace pq::execution

#endif // PQ_EXECUTION_HOST_UNAVAILABLE_H
