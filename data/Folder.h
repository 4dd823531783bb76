//===- Folder.h - Lists the files that a user would see -------------------===//

#ifndef PQ_DATA_FOLDER_H
#define PQ_DATA_FOLDER_H

#include "llvm/Support/Error.h"

#include <vector>

namespace pq::eval {

struct FolderEntry {
  std::string name;
  bool isFolder = false;
};

/// In the order of the names' bytes, less what is hidden. Links are followed.
llvm::Expected<std::vector<FolderEntry>> listFolder(const std::string &path);

/// `extension` has its dot, and matches in either case.
inline bool isFileWith(const FolderEntry &entry, llvm::StringRef extension) {
  return !entry.isFolder &&
         llvm::StringRef(entry.name).ends_with_insensitive(extension);
}

} // namespace pq::eval

#endif // PQ_DATA_FOLDER_H
