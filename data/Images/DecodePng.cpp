//===- DecodePng.cpp - Reads a PNG file with libpng -----------------------===//

#include "data/Images/Codecs.h"

#include <png.h>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

namespace {
/// libpng leaves by longjmp, so whatever has a destructor is a member.
class PngDecoder {
public:
  explicit PngDecoder(StringRef file)
      : unread(file), png(png_create_read_struct(PNG_LIBPNG_VER_STRING, this,
                                                 onError, onWarning)),
        info(png_create_info_struct(png)) {}
  ~PngDecoder() { png_destroy_read_struct(&png, &info, nullptr); }

  Expected<StoredPicture> decode() {
    if (!info)
      return createStringError("libpng cannot start");
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    if (setjmp(png_jmpbuf(png)))
      return createStringError("the PNG cannot be decoded: " + fault);
    png_set_read_fn(png, this, onRead);
    png_read_info(png, info);
    const PictureSize size = {png_get_image_height(png, info),
                              png_get_image_width(png, info)};
    if (size.getArea() > maxPictureArea)
      return createStringError(tooManyPixels);
    readRows(size);
    png_uint_32 length = 0;
    png_bytep exif = nullptr;
    if (png_get_eXIf_1(png, info, &length, &exif))
      result.exif.assign(exif, exif + length);
    return std::move(result);
  }

private:
  void readRows(PictureSize size) {
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    result.picture = Picture(size, png_get_channels(png, info));
    for (int pass = 0; pass < passes; ++pass)
      for (int64_t row = 0; row < size.height; ++row)
        png_read_row(png, result.picture.at(row, 0), nullptr);
    png_read_end(png, info);
  }

  static void onRead(png_structp png, png_bytep buffer, size_t count) {
    StringRef &unread = static_cast<PngDecoder *>(png_get_io_ptr(png))->unread;
    if (count > unread.size())
      png_error(png, "it is truncated");
    std::copy_n(unread.bytes_begin(), count, buffer);
    unread = unread.drop_front(count);
  }

  static void onError(png_structp png, png_const_charp message) {
    static_cast<PngDecoder *>(png_get_error_ptr(png))->fault = message;
    png_longjmp(png, 1);
  }

  /// Warnings are about colour profiles and the like, which are not used.
  static void onWarning(png_structp, png_const_charp) {}

  StringRef unread;
  std::string fault;
  StoredPicture result;
  png_structp png;
  png_infop info;
};
} // namespace

Expected<StoredPicture> eval::decodePng(StringRef file) {
  return PngDecoder(file).decode();
}
