//===- ThreadPool.h - The pool that a threaded library comes with ---------===//

#ifndef PQ_CODEGEN_OBJECT_THREADPOOL_H
#define PQ_CODEGEN_OBJECT_THREADPOOL_H

#include "codegen/Target/Target.h"

#include <array>

namespace pq::codegen {

/// All that the pool needs from the C library.
inline constexpr std::array<const char *, 6> poolImports = {
    "pthread_create", "pthread_join", "sem_destroy",
    "sem_init",       "sem_post",     "sem_wait"};

/// An object with NAME_pool_bytes, NAME_pool_create and NAME_pool_destroy.
llvm::Expected<std::string> compilePool(llvm::StringRef name,
                                        const Target &target);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_THREADPOOL_H
