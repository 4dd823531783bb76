//===- PictureFile.h - Recognizes and loads the file of a picture ---------===//

#ifndef PQ_DATA_IMAGES_PICTUREFILE_H
#define PQ_DATA_IMAGES_PICTUREFILE_H

#include "data/Images/Picture.h"

#include "llvm/Support/Error.h"

namespace pq::eval {

/// Whether a file holds a picture, or has the extension of one, in any format.
/// So one that cannot be loaded gets an error, and is not passed over.
llvm::Expected<bool> isPictureFile(const std::string &path);

/// Decodes a JPEG or a PNG, whatever its extension, and turns it upright.
llvm::Expected<Picture>
loadPicture(const std::string &path,
            llvm::function_ref<void(const llvm::Twine &)> warn);

} // namespace pq::eval

#endif // PQ_DATA_IMAGES_PICTUREFILE_H
