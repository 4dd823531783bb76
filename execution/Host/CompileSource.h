//===- CompileSource.h - Runs a library that is C source ------------------===//

#ifndef PQ_EXECUTION_HOST_COMPILESOURCE_H
#define PQ_EXECUTION_HOST_COMPILESOURCE_H

#include "execution/Host/Executable.h"

namespace pq::execution {

/// The path of this machine's `cc`. An error is Unavailable.
llvm::Expected<std::string> findCompiler();

/// Compiles `NAME.c` in `folder` with it, and loads the result.
llvm::Expected<std::unique_ptr<Executable>>
compileSource(llvm::StringRef folder, llvm::StringRef name);

} // namespace pq::execution

#endif // PQ_EXECUTION_HOST_COMPILESOURCE_H
