//===- FileNames.h - What each system calls a library ---------------------===//

#ifndef PQ_CODEGEN_LIBRARY_FILENAMES_H
#define PQ_CODEGEN_LIBRARY_FILENAMES_H

#include "llvm/TargetParser/Triple.h"

namespace pq::codegen {

inline std::string getStaticLibraryName(const llvm::Triple &triple,
                                        llvm::StringRef name) {
  return triple.isOSWindows() ? (name + ".lib").str()
                              : ("lib" + name + ".a").str();
}

inline std::string getSharedLibraryName(const llvm::Triple &triple,
                                        llvm::StringRef name) {
  if (triple.isOSWindows() || triple.isWasm())
    return (name + (triple.isWasm() ? ".wasm" : ".dll")).str();
  return ("lib" + name + (triple.isMacOSX() ? ".dylib" : ".so")).str();
}

/// What a Windows program links against to use the DLL.
inline std::string getImportLibraryName(llvm::StringRef name) {
  return (name + ".dll.lib").str();
}

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_FILENAMES_H
