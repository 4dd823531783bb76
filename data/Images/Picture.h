//===- Picture.h - Pixels in memory ---------------------------------------===//

#ifndef PQ_DATA_IMAGES_PICTURE_H
#define PQ_DATA_IMAGES_PICTURE_H

#include "llvm/ADT/Twine.h"

#include <cstdint>
#include <vector>

namespace pq::eval {

struct Extent {
  int64_t height = 0;
  int64_t width = 0;

  int64_t getArea() const { return height * width; }
  bool isEmpty() const { return getArea() == 0; }
  /// As in "480x640": the height first, as in a tensor's shape.
  std::string str() const {
    return (llvm::Twine(height) + "x" + llvm::Twine(width)).str();
  }
  bool operator==(const Extent &) const = default;
};

/// Rows of grey or RGB pixels, with a byte for each channel.
struct Picture {
  Picture() = default;
  Picture(Extent size, int64_t channels)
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

  Extent size;
  int64_t channels = 0;
  std::vector<uint8_t> bytes;
};

} // namespace pq::eval

#endif // PQ_DATA_IMAGES_PICTURE_H
