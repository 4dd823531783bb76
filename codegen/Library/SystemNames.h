//===- SystemNames.h - The headers and libraries of a C toolchain ---------===//
//
// The answers are the same on every machine, and ignore case, as the file
// systems of macOS and Windows do.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_LIBRARY_SYSTEMNAMES_H
#define PQ_CODEGEN_LIBRARY_SYSTEMNAMES_H

#include "llvm/ADT/StringRef.h"

namespace pq::codegen {

/// Whether NAME.h would hide one of the system's under `-I`.
bool isSystemHeader(llvm::StringRef name);

/// Whether libNAME.a would hide one of the system's under `-L`.
bool isSystemLibrary(llvm::StringRef name);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_SYSTEMNAMES_H
