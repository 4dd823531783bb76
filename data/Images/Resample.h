//===- Resample.h - Resizes and crops a picture ---------------------------===//

#ifndef PQ_DATA_IMAGES_RESAMPLE_H
#define PQ_DATA_IMAGES_RESAMPLE_H

#include "data/Images/Picture.h"

namespace pq::eval {

enum class Interpolation : uint8_t { Bilinear, Bicubic, Nearest };

/// Resizes `picture` to `resized` and returns the `crop` at its centre, which
/// must fit. Networks are trained on what Pillow and torchvision make of their
/// pictures, so the bytes are theirs: the filter widens as the picture shrinks.
Picture resizeAndCrop(const Picture &picture, Extent resized, Extent crop,
                      Interpolation interpolation);

/// The luma of ITU-R BT.601.
Picture convertToGrey(Picture picture);

} // namespace pq::eval

#endif // PQ_DATA_IMAGES_RESAMPLE_H
