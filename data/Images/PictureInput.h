//===- PictureInput.h - A model's input, as something that takes pictures -===//

#ifndef PQ_DATA_IMAGES_PICTUREINPUT_H
#define PQ_DATA_IMAGES_PICTUREINPUT_H

#include "data/Images/Preprocessing.h"

namespace pq::importer {
struct DeclaredInput;
} // namespace pq::importer

namespace pq::eval {

class PictureInput {
public:
  /// Completes `steps` from the input's shape and type. Sizes that both leave
  /// open are those of the `first` picture.
  static llvm::Expected<PictureInput> fit(const importer::DeclaredInput &input,
                                          Preprocessing steps,
                                          PictureSize first);

  const Preprocessing &getSteps() const { return steps; }
  /// The input's, with no size open.
  const std::vector<int64_t> &getShape() const { return shape; }
  /// The values of one picture.
  int64_t getValueCount() const { return size.getArea() * channels; }

  /// Resizes and crops.
  llvm::Expected<Picture> frame(Picture picture) const;

  /// Writes the values of a picture from `frame`, in the input's layout.
  void normalize(const Picture &framed,
                 llvm::MutableArrayRef<float> values) const;

private:
  llvm::Error fitShape(const importer::DeclaredInput &input, PictureSize first);
  llvm::Error fitFlatShape(int64_t length);
  llvm::Error chooseFraming(bool isSizeFromPicture);
  llvm::Error chooseValues(bool takesFloats);
  llvm::Error tabulate(const importer::DeclaredInput &input);

  Preprocessing steps;
  std::vector<int64_t> shape;
  PictureSize size;
  int64_t channels = 1;
  /// For each of the input's channels, the value of each byte.
  std::vector<float> table;
};

} // namespace pq::eval

#endif // PQ_DATA_IMAGES_PICTUREINPUT_H
