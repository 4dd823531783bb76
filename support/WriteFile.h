//===- WriteFile.h - Writes files, with errors that name them -------------===//

#ifndef PQ_SUPPORT_WRITEFILE_H
#define PQ_SUPPORT_WRITEFILE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>

namespace pq {

using Path = std::filesystem::path;

/// As in "cannot write 'out/plan.json': No space left on device".
llvm::Error makeFileError(llvm::StringRef verb, const Path &path,
                          std::error_code code);

llvm::Error
writeFile(const Path &path,
          llvm::function_ref<llvm::Error(llvm::raw_ostream &)> write);
llvm::Error writeFile(const Path &path, llvm::StringRef contents);

/// Closes a stream, which would abort if destroyed with an unread error.
llvm::Error closeFile(llvm::raw_fd_ostream &stream, const Path &path);

} // namespace pq

#endif // PQ_SUPPORT_WRITEFILE_H
