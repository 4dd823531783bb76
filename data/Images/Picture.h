//===- Picture.h - Pictures in memory, loaded and resized -----------------===//

#ifndef PQ_DATA_IMAGES_PICTURE_H
#define PQ_DATA_IMAGES_PICTURE_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <vector>

namespace pq::eval {

struct PictureSize {
  int64_t height = 0;
  int64_t width = 0;

  int64_t getArea() const { return height * width; }
  bool isEmpty() const { return getArea() == 0; }
  /// As in "480x640": the height first, as in a tensor's shape.
  std::string str() const {
    return (llvm::Twine(height) + "x" + llvm::Twine(width)).str();
  }
  bool operator==(const PictureSize &) const = default;
};

/// Rows of grey or RGB pixels, with a byte for each channel.
struct Picture {
  Picture() = default;
  Picture(PictureSize size, int64_t channels)
      : size(size), channels(channels), bytes(size.getArea() * channels) {}

  int64_t locate(int64_t row, int64_t column) const {
    return (row * size.width + column) * channels;
  }
  uint8_t *at(int64_t row, int64_t column) {
    return &bytes[locate(row, column)];
  }
  const uint8_t *at(int64_t row, int64_t column) const {
    return &bytes[locate(row, column)];
  }

  PictureSize size;
  int64_t channels = 0;
  std::vector<uint8_t> bytes;
};

enum class Interpolation : uint8_t { Bilinear, Bicubic, Nearest };

/// Resizes `picture` to `resized` and returns the `crop` at its centre, which
/// must fit. Networks are trained on what Pillow and torchvision make of their
/// pictures, so the bytes are theirs: the filter widens as the picture shrinks.
Picture resizeAndCrop(const Picture &picture, PictureSize resized,
                      PictureSize crop, Interpolation interpolation);

/// The luma of ITU-R BT.601.
Picture convertToGrey(Picture picture);

/// Whether a file holds a picture, or has the extension of one, in any format.
/// So one that cannot be loaded gets an error, and is not passed over.
llvm::Expected<bool> isPictureFile(const std::string &path);

/// Decodes a JPEG or a PNG, whatever its extension, and turns it upright.
llvm::Expected<Picture>
loadPicture(const std::string &path,
            llvm::function_ref<void(const llvm::Twine &)> warn);

} // namespace pq::eval

#endif // PQ_DATA_IMAGES_PICTURE_H
