//===- Files.h - Reads whole files, and their checksums -------------------===//

#ifndef PQ_DRIVER_FOLDER_FILES_H
#define PQ_DRIVER_FOLDER_FILES_H

#include "support/WriteFile.h"

#include "llvm/Support/MemoryBuffer.h"

namespace pq::driver {

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(const Path &path);

/// Of all that a folder holds, sorted.
/// In a package's subfolder, each file is listed by its path.
llvm::Expected<std::vector<std::string>> listNames(const Path &folder);

/// Removes the subfolders on the way to `name` that hold nothing.
void removeEmptyParents(const Path &folder, const Path &name);

/// Notices damage and edits; it is no defence against forgery.
std::string computeChecksum(llvm::StringRef bytes);
llvm::Expected<std::string> computeFileChecksum(const Path &path);

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_FILES_H
