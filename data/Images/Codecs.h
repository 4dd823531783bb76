//===- Codecs.h - One decoder for each format of picture ------------------===//

#ifndef PQ_DATA_IMAGES_CODECS_H
#define PQ_DATA_IMAGES_CODECS_H

#include "data/Images/Picture.h"

#include "llvm/Support/Error.h"

namespace pq::eval {

/// A picture as its file stores it, which may not be upright.
struct StoredPicture {
  Picture picture;
  /// The TIFF structure of its EXIF data, if it has any.
  std::string exif;
  /// A flaw of the file that did not stop the decoder.
  std::string flaw;
};

inline constexpr llvm::StringLiteral exifHeader =
    llvm::StringLiteral::withInnerNUL("Exif\0\0");

/// A damaged header must not ask for all memory.
inline constexpr int64_t maxPictureArea = int64_t{1} << 28;
inline constexpr const char *tooManyPixels = "it has over 2^28 pixels";

llvm::Expected<StoredPicture> decodeJpeg(llvm::StringRef file);
llvm::Expected<StoredPicture> decodePng(llvm::StringRef file);

} // namespace pq::eval

#endif // PQ_DATA_IMAGES_CODECS_H
