//===- DecodeJpeg.cpp - Reads a JPEG file with libjpeg-turbo --------------===//

#include "data/Images/Codecs.h"

#include <array>
#include <csetjmp>
#include <cstdio>

#include <jpeglib.h>

// Its codes are numbered by the version that jpeglib.h defines.
#include <jerror.h>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// Inks are stored inverted, as Adobe's programs write them.
static Picture convertInks(const Picture &inks) {
  Picture colours(inks.size, 3);
  for (int64_t pixel = 0; pixel < inks.size.getArea(); ++pixel) {
    const uint8_t *ink = &inks.bytes[4 * pixel];
    for (int channel = 0; channel < 3; ++channel)
      colours.bytes[3 * pixel + channel] = (ink[channel] * ink[3] + 127) / 255;
  }
  return colours;
}

namespace {
/// libjpeg leaves by longjmp, so whatever has a destructor is a member.
class JpegDecoder {
public:
  JpegDecoder() {
    info.err = jpeg_std_error(&errors);
    info.client_data = this;
    errors.error_exit = onError;
    errors.emit_message = onMessage;
  }
  ~JpegDecoder() { jpeg_destroy_decompress(&info); }

  Expected<StoredPicture> decode(StringRef file) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    if (setjmp(escape))
      return createStringError(
          Twine("the JPEG cannot be decoded: ") +
          (errors.msg_code == JWRN_JPEG_EOF ? "it is truncated" : format()));
    jpeg_create_decompress(&info);
    jpeg_mem_src(&info, file.bytes_begin(), file.size());
    jpeg_save_markers(&info, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&info, TRUE);
    if (int64_t{info.image_height} * info.image_width > maxPictureArea)
      return createStringError(tooManyPixels);
    keepExif();
    readRows();
    if (result.picture.channels == 4)
      result.picture = convertInks(result.picture);
    return std::move(result);
  }

private:
  void keepExif() {
    for (auto *marker = info.marker_list; marker; marker = marker->next) {
      StringRef data(reinterpret_cast<const char *>(marker->data),
                     marker->data_length);
      if (result.exif.empty() && data.consume_front(exifHeader))
        result.exif = data;
    }
  }

  void readRows() {
    if (info.out_color_space == JCS_UNKNOWN)
      info.out_color_space = JCS_RGB;
    jpeg_start_decompress(&info);
    result.picture = Picture({info.output_height, info.output_width},
                             info.output_components);
    while (info.output_scanline < info.output_height) {
      JSAMPROW row = result.picture.at(info.output_scanline, 0);
      jpeg_read_scanlines(&info, &row, 1);
    }
    jpeg_finish_decompress(&info);
  }

  const char *format() {
    errors.format_message(reinterpret_cast<j_common_ptr>(&info), text.data());
    return text.data();
  }

  static JpegDecoder &getOwner(j_common_ptr common) {
    return *static_cast<JpegDecoder *>(common->client_data);
  }

  [[noreturn]] static void onError(j_common_ptr common) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    std::longjmp(getOwner(common).escape, 1);
  }

  /// After most warnings libjpeg would make up the pixels that it lacks.
  static void onMessage(j_common_ptr common, int level) {
    const int code = common->err->msg_code;
    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL)
      return;
    // Some cameras pad their data, but damage can look the same.
    if (code != JWRN_EXTRANEOUS_DATA)
      onError(common);
    JpegDecoder &owner = getOwner(common);
    owner.result.flaw = owner.format();
  }

  jpeg_decompress_struct info = {};
  jpeg_error_mgr errors = {};
  std::jmp_buf escape = {};
  std::array<char, JMSG_LENGTH_MAX> text = {};
  StoredPicture result;
};
} // namespace

Expected<StoredPicture> eval::decodeJpeg(StringRef file) {
  return JpegDecoder().decode(file);
}
