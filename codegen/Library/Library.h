//===- Library.h - Writes a compiled model as a C library -----------------===//

#ifndef PQ_CODEGEN_LIBRARY_LIBRARY_H
#define PQ_CODEGEN_LIBRARY_LIBRARY_H

#include "codegen/Library/Packages.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace pq::codegen {

struct CompiledModel;

/// Writes NAME.h, the static library and example.c into `folder`, which must
/// exist, with a shared library or, where there is no OS, start-up code. For C
/// source, NAME.c takes the place of the libraries. It runs no other program,
/// and equal models give equal bytes. The header states the steps of
/// `preprocessing`, which has semicolons between them.
llvm::Error writeLibrary(const CompiledModel &model, llvm::StringRef folder,
                         llvm::StringRef preprocessing = {});

/// Then copies the library in `folder` to its subfolder PACKAGE/NAME, with what
/// that system needs and an example.
llvm::Error writePackage(Package package, const CompiledModel &model,
                         llvm::StringRef folder);

/// The default NAME for the model file at `path`; `checkLibraryName` accepts
/// it.
std::string deriveLibraryName(llvm::StringRef path);

/// Explains why a user's NAME cannot prefix C symbols and name a header.
llvm::Error checkLibraryName(llvm::StringRef name);

/// Whether NAME.h would hide one of the system's under `-I`.
bool isSystemHeader(llvm::StringRef name);

/// Whether libNAME.a would hide one of the system's under `-L`.
bool isSystemLibrary(llvm::StringRef name);

struct CompiledModel;

std::string getWeightsSymbol(const CompiledModel &model);

/// A relocatable object that defines the weights' symbol: hidden, aligned
/// and read-only, in a section of its own that a linker script can place.
llvm::Expected<llvm::SmallVector<char, 0>>
emitWeightsObject(const CompiledModel &model);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_LIBRARY_H
