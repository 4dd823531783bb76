//===- Files.h - Whole files, with errors that name them ------------------===//

#ifndef PQ_TOOLS_DRIVER_FILES_H
#define PQ_TOOLS_DRIVER_FILES_H

#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>

namespace pq::driver {

using Path = std::filesystem::path;

/// As in "cannot write 'out/plan.json': No space left on device".
llvm::Error makeFileError(llvm::StringRef verb, const Path &path,
                          std::error_code code);

llvm::Expected<std::string> readFile(const Path &path);

llvm::Error writeFile(const Path &path, llvm::StringRef contents);

/// Notices damage and edits; it is no defence against forgery.
std::string computeChecksum(llvm::StringRef bytes);
llvm::Expected<std::string> computeFileChecksum(const Path &path);

/// Closes a stream, which would abort if destroyed with an unread error.
llvm::Error closeFile(llvm::raw_fd_ostream &stream, const Path &path);

} // namespace pq::driver

#endif // PQ_TOOLS_DRIVER_FILES_H
