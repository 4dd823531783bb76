//===- Files.h - Reads whole files, and their checksums -------------------===//

#ifndef PQ_DRIVER_FOLDER_FILES_H
#define PQ_DRIVER_FOLDER_FILES_H

#include "support/WriteFile.h"

#include "llvm/Support/MemoryBuffer.h"

namespace pq::driver {

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(const Path &path);

/// Of all that a folder holds, sorted.
llvm::Expected<std::vector<std::string>> listNames(const Path &folder);

/// Notices damage and edits; it is no defence against forgery.
std::string computeChecksum(llvm::StringRef bytes);
llvm::Expected<std::string> computeFileChecksum(const Path &path);

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_FILES_H
