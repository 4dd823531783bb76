//===- Resample.cpp - Resizes and crops a picture -------------------------===//

#include "data/Images/Picture.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr int fractionBits = 22;
static constexpr int32_t one = 1 << fractionBits;

namespace {
/// The neighbouring pixels that make one new pixel, along one axis.
struct Taps {
  int64_t first;
  std::vector<int32_t> weights;

  /// `pixels` points at the first tap.
  uint8_t apply(const uint8_t *pixels, int64_t stride) const {
    int32_t sum = one / 2;
    for (size_t i = 0; i < weights.size(); ++i)
      sum += pixels[i * stride] * weights[i];
    return std::clamp(sum >> fractionBits, 0, 255);
  }
};
} // namespace

static double weighLinear(double distance) {
  return std::max(0.0, 1 - distance);
}

/// Keys's kernel, with a = -1/2.
static double weighCubic(double distance) {
  if (distance < 1)
    return (1.5 * distance - 2.5) * distance * distance + 1;
  if (distance < 2)
    return -0.5 * (((distance - 5) * distance + 8) * distance - 4);
  return 0;
}

static Taps filterAround(double centre, double step, int64_t length,
                         bool isCubic) {
  const double stretch = std::max(step, 1.0);
  const double reach = (isCubic ? 2 : 1) * stretch;
  auto toPixel = [&](double place) {
    return std::clamp<int64_t>(std::floor(place + 0.5), 0, length);
  };
  Taps taps = {toPixel(centre - reach), {}};
  SmallVector<double> weights;
  for (int64_t i = taps.first; i < toPixel(centre + reach); ++i) {
    const double distance = std::abs(i - centre + 0.5) * (1 / stretch);
    weights.push_back(isCubic ? weighCubic(distance) : weighLinear(distance));
  }
  const double total = sum_of(weights);
  for (const double weight : weights)
    taps.weights.push_back(std::lround(weight / total * one));
  return taps;
}

/// The taps of the `kept` pixels in the middle of an axis.
static std::vector<Taps> planAxis(int64_t length, int64_t resized, int64_t kept,
                                  Interpolation interpolation) {
  // Half a pixel goes to the even side, as in torchvision's CenterCrop.
  const int64_t start = std::lrint((resized - kept) / 2.0);
  const double step = static_cast<double>(length) / resized;
  std::vector<Taps> axis;
  // The rounding errors of a running sum decide Pillow's ties.
  double nearest = step / 2;
  for (int64_t i = 0; i < start + kept; ++i, nearest += step) {
    if (i < start)
      continue;
    if (interpolation == Interpolation::Nearest || length == resized)
      axis.push_back({std::min<int64_t>(nearest, length - 1), {one}});
    else
      axis.push_back(filterAround((i + 0.5) * step, step, length,
                                  interpolation == Interpolation::Bicubic));
  }
  return axis;
}

static Picture resampleWidth(const Picture &picture, ArrayRef<Taps> columns) {
  const int64_t channels = picture.channels;
  Picture result({picture.size.height, std::ssize(columns)}, channels);
  uint8_t *next = result.bytes.data();
  for (int64_t row = 0; row < picture.size.height; ++row)
    for (const Taps &taps : columns)
      for (int64_t channel = 0; channel < channels; ++channel)
        *next++ = taps.apply(picture.at(row, taps.first) + channel, channels);
  return result;
}

static Picture resampleHeight(const Picture &picture, ArrayRef<Taps> rows) {
  const int64_t rowBytes = picture.size.width * picture.channels;
  Picture result({std::ssize(rows), picture.size.width}, picture.channels);
  uint8_t *next = result.bytes.data();
  for (const Taps &taps : rows)
    for (int64_t i = 0; i < rowBytes; ++i)
      *next++ = taps.apply(picture.at(taps.first, 0) + i, rowBytes);
  return result;
}

Picture eval::resizeAndCrop(const Picture &picture, PictureSize resized,
                            PictureSize crop, Interpolation interpolation) {
  const auto [height, width] = picture.size;
  const std::vector<Taps> rows =
      planAxis(height, resized.height, crop.height, interpolation);
  const std::vector<Taps> columns =
      planAxis(width, resized.width, crop.width, interpolation);
  // The first pass is rounded to bytes, so the order shows. This is Pillow
  // 13's.
  if (height - resized.height >
      std::max<int64_t>(0, 2 * (width - resized.width)))
    return resampleWidth(resampleHeight(picture, rows), columns);
  return resampleHeight(resampleWidth(picture, columns), rows);
}

Picture eval::convertToGrey(Picture picture) {
  if (picture.channels == 1)
    return picture;
  Picture grey(picture.size, 1);
  for (auto [pixel, luma] : enumerate(grey.bytes)) {
    const uint8_t *rgb = &picture.bytes[3 * pixel];
    // 0.299, 0.587 and 0.114, with 16 bits of fraction.
    luma = (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 0x8000) >> 16;
  }
  return grey;
}
