//===- ReadImages.h - Reads pictures as an array --------------------------===//

#ifndef PQ_DATA_IMAGES_READIMAGES_H
#define PQ_DATA_IMAGES_READIMAGES_H

#include "data/Arrays/Array.h"
#include "data/ReadRequest.h"

namespace pq::eval {

/// Reads one picture, or all under a folder, preprocessed for the one input of
/// `request`. Each is decoded when it is first asked for.
llvm::Expected<ArrayList> readImages(const std::string &path,
                                     const ReadRequest &request);

/// It is 0 for a folder that cannot be searched.
size_t countPictures(const std::string &folder);

} // namespace pq::eval

#endif // PQ_DATA_IMAGES_READIMAGES_H
