//===- PictureInput.cpp - Fits the preprocessing to a model's input -------===//

#include "data/Images/PictureInput.h"

#include "data/Elements.h"
#include "data/Messages.h"
#include "importer/Importer.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using importer::DeclaredInput;
using Dim = DeclaredInput::Dim;

static constexpr int64_t byteValues = 256;
static constexpr int64_t imageNetCrop = 224;
static constexpr int64_t imageNetResize = 256;

static std::string describe(const DeclaredInput &input) {
  std::string text = "input '" + input.name + "'";
  if (input.dims)
    text += " of shape " +
            formatTuple(map_to_vector(*input.dims, [](const Dim &dim) {
              return dim.size ? itostr(*dim.size) : "?";
            }));
  return text;
}

static bool countsChannels(const Dim &dim) {
  return dim.size == 1 || dim.size == 3;
}

/// `dims` has three axes or more.
static Expected<PixelLayout> findLayout(ArrayRef<Dim> dims,
                                        std::optional<PixelLayout> named) {
  const Dim &front = dims[dims.size() - 3];
  const bool mayBeLast = countsChannels(dims.back());
  // A batch of grey pictures may have no axis for the channels.
  const bool mayBeFirst =
      countsChannels(front) || (dims.size() == 3 && !front.size && !mayBeLast);
  if (!mayBeFirst && !mayBeLast)
    return createStringError(
        "it has no axis of 1 or 3 channels before or after a height and a "
        "width; if that axis is open, pin it with --shape");
  if (mayBeFirst && mayBeLast && !named)
    return createStringError("its channels could be first or last; give "
                             "--layout nchw or --layout nhwc");
  if (named && !(named == PixelLayout::ChannelsFirst ? mayBeFirst : mayBeLast))
    return createStringError(Twine("its channels are ") +
                             (mayBeFirst ? "first" : "last") +
                             ", and --layout says otherwise");
  return named.value_or(mayBeFirst ? PixelLayout::ChannelsFirst
                                   : PixelLayout::ChannelsLast);
}

/// The size that the options lead to, whatever the picture.
static std::optional<PictureSize> findNamedSize(const Preprocessing &steps) {
  const Resize resize = steps.resize.value_or(Resize());
  if (steps.crop && !steps.crop->isEmpty())
    return steps.crop;
  if (steps.preset && !steps.crop)
    return PictureSize{imageNetCrop, imageNetCrop};
  if (!resize.exact.isEmpty())
    return resize.exact;
  if (resize.shortSide && !steps.crop)
    return PictureSize{resize.shortSide, resize.shortSide};
  return std::nullopt;
}

Error PictureInput::fitFlatShape(int64_t length) {
  channels = length / size.getArea();
  if (length != size.getArea() && length != 3 * size.getArea())
    return createStringError(
        formatv("it is flat, and a picture of {0} does not have {1} values; "
                "give its height and width with --resize HxW",
                size.str(), length));
  if (channels == 3 && !steps.layout)
    return createStringError("it is flat, so its channels could be first or "
                             "last; give --layout nchw or --layout nhwc");
  return Error::success();
}

Error PictureInput::fitShape(const DeclaredInput &input, PictureSize first) {
  if (!input.dims)
    return createStringError("its rank is open; give its shape with --shape");
  const ArrayRef<Dim> dims = *input.dims;
  for (const Dim &dim : dims)
    shape.push_back(dim.size.value_or(1));
  if (dims.empty() || is_contained(shape, 0))
    return createStringError("it has no height and width");
  const std::optional<PictureSize> named = findNamedSize(steps);
  size = named.value_or(steps.resize.value_or(Resize()).apply(first));

  if (dims.size() == 1 || (dims.size() == 2 && shape[0] == 1 && dims[1].size)) {
    if (Error error = fitFlatShape(shape.back()))
      return error;
    return chooseFraming(/*isSizeFromPicture=*/!named);
  }
  size_t row = dims.size() - 2;
  if (dims.size() > 2) {
    if (Error error = findLayout(dims, steps.layout).moveInto(steps.layout))
      return error;
    const bool areLast = steps.layout == PixelLayout::ChannelsLast;
    channels = areLast ? shape.back() : shape[row - 1];
    row -= areLast ? 1 : 0;
  }
  size.height = shape[row] = dims[row].size.value_or(size.height);
  size.width = shape[row + 1] = dims[row + 1].size.value_or(size.width);
  return chooseFraming(!named && !(dims[row].size && dims[row + 1].size));
}

Error PictureInput::chooseFraming(bool isSizeFromPicture) {
  if (!steps.resize) {
    steps.resize.emplace();
    if (steps.preset)
      steps.resize->shortSide = divideNearest(
          std::max(size.height, size.width) * imageNetResize, imageNetCrop);
    else if (steps.crop.value_or(PictureSize()).isEmpty() && !isSizeFromPicture)
      steps.resize->exact = size;
  }
  if (!steps.crop) {
    const bool keepsAll = steps.resize->exact == size ||
                          (steps.resize->isNone() && !steps.preset);
    steps.crop = keepsAll ? PictureSize() : size;
  }
  if (!steps.interpolation)
    steps.interpolation = Interpolation::Bilinear;
  if (!steps.crop->isEmpty() && steps.crop != size)
    return createStringError("it takes pictures of " + size.str() +
                             ", but --crop is " + steps.crop->str());
  return Error::success();
}

/// A mean of 104 is for pixels up to 255, and one of 0.485 for pixels up to 1.
static Expected<double> inferScale(ArrayRef<double> mean,
                                   ArrayRef<double> deviation) {
  auto isLarge = [](double number) { return std::abs(number) > 1; };
  auto isSmall = [](double number) { return std::abs(number) < 1; };
  if (any_of(mean, isLarge) && any_of(deviation, isSmall))
    return createStringError("the mean suits pixels from 0 to 255, but the std "
                             "those from 0 to 1; give --scale, or mend either");
  const bool hasMean = any_of(mean, [](double number) { return number != 0; });
  return any_of(hasMean ? mean : deviation, isLarge) ? 1 : 1.0 / 255;
}

Error PictureInput::chooseValues(bool takesFloats) {
  if (channels == 1 && steps.order)
    return createStringError("it is grey, so --channel-order does not apply");
  if (channels == 3 && !steps.order)
    steps.order = ChannelOrder::Rgb;
  // A model that takes integers normalizes them itself.
  if (steps.preset && takesFloats) {
    auto inOrder = [&](std::vector<double> rgb) {
      if (steps.order == ChannelOrder::Bgr)
        std::ranges::reverse(rgb);
      return rgb;
    };
    steps.mean = steps.mean.value_or(inOrder({0.485, 0.456, 0.406}));
    steps.deviation = steps.deviation.value_or(inOrder({0.229, 0.224, 0.225}));
  }
  steps.preset.reset();
  steps.mean = steps.mean.value_or(std::vector{0.0});
  steps.deviation = steps.deviation.value_or(std::vector{1.0});
  if (channels == 1 && (steps.mean->size() > 1 || steps.deviation->size() > 1))
    return createStringError(
        "it is grey, so give one number each for --mean and --std");
  if (!takesFloats)
    steps.scale = steps.scale.value_or(1);
  if (steps.scale)
    return Error::success();
  return inferScale(*steps.mean, *steps.deviation).moveInto(steps.scale);
}

Error PictureInput::tabulate(const DeclaredInput &input) {
  if (input.type == DataType::UInt16 || input.type == DataType::Int16)
    return createStringError("it takes 16-bit integers, but pictures are read "
                             "with 8 bits; give the data as an array");
  for (int64_t channel = 0; channel < channels; ++channel) {
    auto pick = [&](ArrayRef<double> list) {
      return list[list.size() == 1 ? 0 : channel];
    };
    for (int64_t byte = 0; byte < byteValues; ++byte)
      table.push_back(static_cast<float>(
          (byte * *steps.scale - pick(*steps.mean)) / pick(*steps.deviation)));
  }
  std::vector<char> converted;
  const ArrayRef bytes(reinterpret_cast<const char *>(table.data()),
                       table.size() * sizeof(float));
  if (!all_of(table, [](float value) { return std::isfinite(value); }) ||
      errorToBool(
          convertElements(DataType::Float32, bytes, input.type, converted)))
    return createStringError(formatv(
        "it is {0}, which cannot hold the values from {1:F3} to {2:F3} "
        "that --scale, --mean and --std give",
        getInfo(input.type).name, *min_element(table), *max_element(table)));
  return Error::success();
}

Expected<PictureInput> PictureInput::fit(const DeclaredInput &input,
                                         Preprocessing steps,
                                         PictureSize first) {
  PictureInput result;
  result.steps = std::move(steps);
  Error error = result.fitShape(input, first);
  if (!error)
    error = result.chooseValues(getInfo(input.type).kind ==
                                DataTypeInfo::Kind::Float);
  if (!error)
    error = result.tabulate(input);
  if (error)
    return addContext("pictures cannot feed " + describe(input),
                      std::move(error));
  return result;
}

Expected<Picture> PictureInput::frame(Picture picture) const {
  const PictureSize resized = steps.resize->apply(picture.size);
  const bool crops = !steps.crop->isEmpty();
  if (crops ? resized.height < size.height || resized.width < size.width
            : resized != size)
    return createStringError(formatv(
        "its height and width are {0}{1}, but the {2} is {3}; {4} --resize",
        resized.str(), steps.resize->isNone() ? "" : " once resized",
        crops ? "crop" : "model's input", size.str(),
        steps.resize->isNone() ? "give" : "change"));
  if (channels == 1)
    picture = convertToGrey(std::move(picture));
  return resizeAndCrop(picture, resized, size, *steps.interpolation);
}

void PictureInput::normalize(const Picture &framed,
                             MutableArrayRef<float> values) const {
  const int64_t area = size.getArea();
  const bool areLast = steps.layout == PixelLayout::ChannelsLast;
  for (int64_t channel = 0; channel < channels; ++channel) {
    const int64_t colour =
        steps.order == ChannelOrder::Bgr ? 2 - channel : channel;
    const uint8_t *bytes = &framed.bytes[framed.channels == 1 ? 0 : colour];
    for (int64_t pixel = 0; pixel < area; ++pixel)
      values[areLast ? pixel * channels + channel : channel * area + pixel] =
          table[channel * byteValues + bytes[pixel * framed.channels]];
  }
}
