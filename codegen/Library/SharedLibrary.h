//===- SharedLibrary.h - Links the shared library for each system ---------===//

#ifndef PQ_CODEGEN_LIBRARY_SHAREDLIBRARY_H
#define PQ_CODEGEN_LIBRARY_SHAREDLIBRARY_H

#include "support/WriteFile.h"

namespace pq::codegen {

struct CompiledModel;

/// Writes it into `folder`, with any import library. `inputs` are absolute
/// paths, the first of them the static library's.
llvm::Error writeSharedLibrary(const CompiledModel &model,
                               llvm::ArrayRef<std::string> inputs,
                               const Path &folder);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_SHAREDLIBRARY_H
