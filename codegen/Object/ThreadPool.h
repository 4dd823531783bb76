//===- ThreadPool.h - The pool that a threaded library comes with ---------===//

#ifndef PQ_CODEGEN_OBJECT_THREADPOOL_H
#define PQ_CODEGEN_OBJECT_THREADPOOL_H

#include "codegen/Target/Target.h"

#include <vector>

namespace pq::codegen {

/// All that the pool needs from the system.
std::vector<const char *> getPoolImports(const Target &target);

/// An object with NAME_pool_bytes, NAME_pool_create and NAME_pool_destroy.
llvm::Expected<std::string> compilePool(llvm::StringRef name,
                                        const Target &target);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_THREADPOOL_H
