//===- PictureFile.cpp - Recognizes and loads the file of a picture -------===//

#include "data/Images/Picture.h"

#include "data/Images/Codecs.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <libexif/exif-data.h>

#include <array>
#include <fstream>

using namespace llvm;
using namespace pq;
using namespace pq::eval;
using namespace std::string_view_literals;

namespace {
struct Format {
  StringLiteral name;
  size_t offset;
  std::string_view magic;
  /// Null for a format that is known only to be named in an error.
  Expected<StoredPicture> (*decode)(StringRef) = nullptr;
};
} // namespace

static constexpr Format formats[] = {{"JPEG", 0, "\xFF\xD8\xFF", decodeJpeg},
                                     {"PNG", 0, "\x89PNG", decodePng},
                                     {"GIF", 0, "GIF87a"},
                                     {"GIF", 0, "GIF89a"},
                                     {"TIFF", 0, "II*\0"sv},
                                     {"TIFF", 0, "MM\0*"sv},
                                     {"WebP", 8, "WEBPVP8"},
                                     {"HEIC", 4, "ftypheic"},
                                     {"AVIF", 4, "ftypavif"}};

static constexpr StringLiteral extensions[] = {
    ".avif", ".bmp", ".dng",  ".exr", ".gif",  ".heic", ".heif", ".jfif",
    ".jp2",  ".jpe", ".jpeg", ".jpg", ".jxl",  ".pbm",  ".pgm",  ".png",
    ".pnm",  ".ppm", ".tga",  ".tif", ".tiff", ".webp"};

static const Format *findFormat(StringRef start) {
  const Format *found = find_if(formats, [&](const Format &format) {
    return start.substr(format.offset).starts_with(format.magic);
  });
  return found == std::end(formats) ? nullptr : found;
}

Expected<bool> eval::isPictureFile(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    return errorCodeToError(errnoAsErrorCode());
  std::array<char, 16> start = {};
  file.read(start.data(), start.size());
  return findFormat(StringRef(start.data(), file.gcount())) ||
         is_contained(extensions, sys::path::extension(path).lower());
}

/// EXIF's number for the way that the pixels lie; 1 is upright.
static int readOrientation(StringRef exif) {
  if (exif.empty())
    return 1;
  const std::string block = (exifHeader + exif).str();
  const std::unique_ptr<ExifData, void (*)(ExifData *)> data(
      exif_data_new_from_data(StringRef(block).bytes_begin(), block.size()),
      exif_data_unref);
  const ExifEntry *entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION)
           : nullptr;
  if (!entry || entry->size < exif_format_get_size(entry->format))
    return 1;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  if (entry->format == EXIF_FORMAT_LONG)
    return static_cast<int>(exif_get_long(entry->data, order));
  return entry->format == EXIF_FORMAT_SHORT ? exif_get_short(entry->data, order)
                                            : 1;
}

static Picture turnUpright(Picture stored, int orientation) {
  if (orientation < 2 || orientation > 8)
    return stored;
  const bool flipsRows = is_contained({3, 4, 6, 7}, orientation);
  const bool flipsColumns = is_contained({2, 3, 7, 8}, orientation);
  const bool transposes = orientation >= 5;
  const auto [height, width] = stored.size;
  Picture upright(transposes ? PictureSize{width, height} : stored.size,
                  stored.channels);
  for (int64_t row = 0; row < height; ++row)
    for (int64_t column = 0; column < width; ++column) {
      const int64_t y = flipsRows ? height - 1 - row : row;
      const int64_t x = flipsColumns ? width - 1 - column : column;
      std::copy_n(stored.at(row, column), stored.channels,
                  transposes ? upright.at(x, y) : upright.at(y, x));
    }
  return upright;
}

Expected<Picture> eval::loadPicture(const std::string &path,
                                    function_ref<void(const Twine &)> warn) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> file = MemoryBuffer::getFile(path);
  if (!file)
    return errorCodeToError(file.getError());
  const StringRef bytes = (*file)->getBuffer();
  if (bytes.empty())
    return createStringError("the file is empty");
  const Format *format = findFormat(bytes);
  if (!format || !format->decode)
    return createStringError(
        (format ? "it is " + format->name.str() + ", not" : "it is not") +
        " JPEG or PNG, the formats that are read; convert it or remove it");
  Expected<StoredPicture> stored = format->decode(bytes);
  if (!stored)
    return stored.takeError();
  if (!stored->flaw.empty())
    warn("it is used, but may be damaged: " + stored->flaw);
  return turnUpright(std::move(stored->picture), readOrientation(stored->exif));
}
