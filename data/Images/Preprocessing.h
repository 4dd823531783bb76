//===- Preprocessing.h - The steps from a picture to a model's input ------===//

#ifndef PQ_DATA_IMAGES_PREPROCESSING_H
#define PQ_DATA_IMAGES_PREPROCESSING_H

#include "data/DataOptions.h"
#include "data/Images/Picture.h"

#include <optional>

namespace pq::eval {

enum class Preset : uint8_t { ImageNet };
enum class ChannelOrder : uint8_t { Rgb, Bgr };
enum class PixelLayout : uint8_t { ChannelsFirst, ChannelsLast };

/// At most one of the two is set; with neither, a picture keeps its size.
struct Resize {
  int64_t shortSide = 0;
  PictureSize exact = {};

  bool isNone() const { return shortSide == 0 && exact.isEmpty(); }
  PictureSize apply(PictureSize size) const;
};

/// What is absent was not named. `PictureInput::fit` fills it in.
struct Preprocessing {
  std::optional<Preset> preset;
  std::optional<Resize> resize;
  std::optional<Interpolation> interpolation;
  /// Empty for no crop.
  std::optional<PictureSize> crop;
  /// Stays absent for a grey input.
  std::optional<ChannelOrder> order;
  /// A value is (pixel * scale - mean) / deviation. A list has one number, or
  /// one for each of the model's channels.
  std::optional<double> scale;
  std::optional<std::vector<double>> mean;
  std::optional<std::vector<double>> deviation;
  std::optional<PixelLayout> layout;

  static llvm::Expected<Preprocessing>
  parse(const PreprocessingOptions &options);

  /// `parse` reads these back exactly.
  PreprocessingOptions getOptions() const;

  /// The steps in words, on one line.
  std::string describe() const;
};

} // namespace pq::eval

#endif // PQ_DATA_IMAGES_PREPROCESSING_H
