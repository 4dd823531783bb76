//===- Linker.h - Runs lld in this process, on objects that agree ---------===//

#ifndef PQ_CODEGEN_LIBRARY_LINKER_H
#define PQ_CODEGEN_LIBRARY_LINKER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/TargetParser/Triple.h"

namespace pq::codegen {

/// Runs the lld of an object format. `arguments` name no program.
llvm::Error runLinker(llvm::Triple::ObjectFormatType format,
                      llvm::ArrayRef<std::string> arguments);

/// Returns the linked ELF file. `arguments` name no output either.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
linkElf(std::vector<std::string> arguments);

llvm::Expected<uint32_t> readElfFlags(llvm::StringRef object);

/// An object that passes no floats suits any float ABI, but linkers insist that
/// all RISC-V objects name the same one.
std::string copyWithElfFlags(llvm::StringRef object, uint32_t flags);

/// Tells linkers to leave out the sections that give the sizes of frames. Some
/// firmware, such as ESP-IDF's, refuses any that its script does not place.
std::string copyWithoutStackSizes(llvm::StringRef object);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_LINKER_H
