//===- ElfFlags.h - The ABI that an object names --------------------------===//

#ifndef PQ_CODEGEN_LIBRARY_ELFFLAGS_H
#define PQ_CODEGEN_LIBRARY_ELFFLAGS_H

#include "llvm/Support/Error.h"

#include <string>

namespace pq::codegen {

llvm::Expected<uint32_t> readElfFlags(llvm::StringRef object);

/// An object that passes no floats suits any float ABI, but linkers insist that
/// all RISC-V objects name the same one.
std::string copyWithElfFlags(llvm::StringRef object, uint32_t flags);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_ELFFLAGS_H
