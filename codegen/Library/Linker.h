//===- Linker.h - Runs lld in this process --------------------------------===//

#ifndef PQ_CODEGEN_LIBRARY_LINKER_H
#define PQ_CODEGEN_LIBRARY_LINKER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace pq::codegen {

/// Returns the linked file. `arguments` name no program and no output.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
runLinker(llvm::ArrayRef<std::string> arguments);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_LINKER_H
