//===- ClassFolders.h - Labels from the folders that hold pictures --------===//

#ifndef PQ_DATA_IMAGES_CLASSFOLDERS_H
#define PQ_DATA_IMAGES_CLASSFOLDERS_H

#include "data/Images/PictureList.h"
#include "data/ReadRequest.h"

namespace pq::eval {

/// The class of each picture, or nothing if none of `outputs` chooses a class.
/// Where the folders do not settle the classes, there is a warning and the
/// result is empty.
llvm::Expected<std::vector<int64_t>>
labelByFolder(const PictureList &list, llvm::ArrayRef<TensorSpec> outputs,
              const ReadRequest &request);

} // namespace pq::eval

#endif // PQ_DATA_IMAGES_CLASSFOLDERS_H
