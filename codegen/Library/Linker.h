//===- Linker.h - Runs lld in this process, on objects that agree ---------===//

#ifndef PQ_CODEGEN_LIBRARY_LINKER_H
#define PQ_CODEGEN_LIBRARY_LINKER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace pq::codegen {

/// Returns the linked file. `arguments` name no program and no output.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
runLinker(llvm::ArrayRef<std::string> arguments);

llvm::Expected<uint32_t> readElfFlags(llvm::StringRef object);

/// An object that passes no floats suits any float ABI, but linkers insist that
/// all RISC-V objects name the same one.
std::string copyWithElfFlags(llvm::StringRef object, uint32_t flags);

/// Tells linkers to leave out the sections that give the sizes of frames. Some
/// firmware, such as ESP-IDF's, refuses any that its script does not place.
std::string copyWithoutStackSizes(llvm::StringRef object);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_LINKER_H
