//===- PictureList.h - The pictures under a folder, and their classes -----===//

#ifndef PQ_DATA_IMAGES_PICTURELIST_H
#define PQ_DATA_IMAGES_PICTURELIST_H

#include "data/ReadRequest.h"

#include "llvm/Support/Error.h"

#include <vector>

namespace pq::eval {

/// Paths are within `root`, and in name order, folder by folder.
struct PictureList {
  /// `path` is a folder, or one picture.
  static llvm::Expected<PictureList> find(const std::string &path);

  std::string getPath(size_t index) const {
    return root + "/" + pictures[index];
  }

  /// The start of a message about a picture, after the path that the user gave.
  std::string locate(size_t index) const {
    return isOneFile ? "" : pictures[index] + ": ";
  }

  std::string root;
  std::vector<std::string> pictures;
  /// Those directly in `root`, even if they are empty.
  std::vector<std::string> folders;
  /// The files that are neither pictures nor hidden.
  std::vector<std::string> others;
  bool isOneFile = false;
};

/// The class of each picture, or nothing if none of `outputs` chooses a class.
/// Where the folders do not settle the classes, there is a warning and the
/// result is empty.
llvm::Expected<std::vector<int64_t>>
labelByFolder(const PictureList &list, llvm::ArrayRef<TensorSpec> outputs,
              const ReadRequest &request);

} // namespace pq::eval

#endif // PQ_DATA_IMAGES_PICTURELIST_H
