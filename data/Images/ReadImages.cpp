//===- ReadImages.cpp - Reads pictures as an array ------------------------===//

#include "data/Images/ReadImages.h"

#include "data/Images/Picture.h"
#include "data/Images/PictureInput.h"
#include "data/Images/PictureList.h"
#include "data/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <cstring>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using importer::DeclaredInput;

/// Calibration passes over its samples many times, and a photograph takes
/// longer to decode than to run. So the first pictures are kept, once framed.
static constexpr int64_t maxKeptValues = int64_t{64} << 20;

namespace {
class PictureArray final : public Array {
public:
  PictureArray(std::string name, PictureList list, PictureInput input,
               ReadRequest request)
      : Array(std::move(name)), list(std::move(list)), input(std::move(input)),
        request(std::move(request)) {}

  int64_t getBatch() const {
    return product_of(input.getShape()) / input.getValueCount();
  }

  Expected<TensorSpec> getSpec() const override {
    const int64_t count = std::ssize(list.pictures);
    if (count % getBatch() != 0)
      return createStringError(
          formatv("the model takes pictures {0} at a time, but the number of "
                  "pictures is {1}",
                  getBatch(), count));
    TensorSpec spec = {getName().str(), DataType::Float32, input.getShape()};
    spec.shape.insert(spec.shape.begin(), count / getBatch());
    return spec;
  }

  StreamOrError open() const override {
    return joinPieces(
        [this, next = size_t{0}](std::vector<char> &bytes) mutable {
          bytes.resize(input.getValueCount() * sizeof(float));
          return readValues(next++, {reinterpret_cast<float *>(bytes.data()),
                                     bytes.size() / sizeof(float)});
        });
  }

  ArrayRef<std::string> getSampleFiles() const override {
    return getBatch() == 1 ? ArrayRef(list.pictures) : ArrayRef<std::string>();
  }

  const Preprocessing *getPreprocessing() const override {
    return &input.getSteps();
  }

  Expected<std::vector<int64_t>>
  inferLabels(ArrayRef<TensorSpec> outputs) const override {
    if (getBatch() != 1)
      return std::vector<int64_t>();
    return labelByFolder(list, outputs, request);
  }

private:
  Error readValues(size_t index, MutableArrayRef<float> values) const;
  Expected<Picture> load(size_t index) const;

  PictureList list;
  PictureInput input;
  ReadRequest request;
  mutable std::vector<Picture> kept;
};
} // namespace

Expected<Picture> PictureArray::load(size_t index) const {
  Expected<Picture> picture =
      loadPicture(list.getPath(index), [&](const Twine &flaw) {
        const std::string place = list.locate(index);
        request.warn((place.empty() ? "" : "a picture has a flaw\n") + place +
                     flaw);
      });
  if (!picture)
    return picture;
  return input.frame(std::move(*picture));
}

Error PictureArray::readValues(size_t index,
                               MutableArrayRef<float> values) const {
  if (index < kept.size()) {
    input.normalize(kept[index], values);
    return Error::success();
  }
  Expected<Picture> framed = load(index);
  if (!framed)
    return createStringError(list.locate(index) + toString(framed.takeError()));
  input.normalize(*framed, values);
  if (index == kept.size() &&
      std::ssize(kept) < maxKeptValues / input.getValueCount())
    kept.push_back(std::move(*framed));
  return Error::success();
}

static Expected<DeclaredInput> findInput(const ReadRequest &request) {
  const std::vector<DeclaredInput> inputs = request.getSampledInputs();
  if (inputs.size() == 1)
    return inputs.front();
  if (inputs.empty())
    return createStringError("the model has no input for pictures");
  auto names = map_range(inputs, [](const DeclaredInput &input) {
    return "'" + input.name + "'";
  });
  return createStringError("pictures feed one input, but the model has " +
                           join(names, ", ") + "; fix the others with --const");
}

static void warnOfOthers(const PictureList &list, const ReadRequest &request) {
  std::vector<std::string> others = list.others;
  erase_if(others, [&](StringRef name) {
    return name.starts_with_insensitive("labels.") ||
           any_of(ArrayRef<StringRef>{request.options.labelsPath,
                                      request.options.classesPath},
                  [&](StringRef path) {
                    return sys::path::filename(path) == name;
                  });
  });
  if (others.size() == 1)
    request.warn("'" + others.front() + "' is not a picture, and is left out");
  else if (!others.empty())
    request.warn(
        formatv("'{0}' and {1} more are not pictures, and are left out",
                others.front(), others.size() - 1));
}

size_t eval::countPictures(const std::string &folder) {
  const std::optional<PictureList> list =
      expectedToOptional(PictureList::find(folder));
  return list ? list->pictures.size() : 0;
}

Expected<ArrayList> eval::readImages(const std::string &path,
                                     const ReadRequest &request) {
  Expected<PictureList> list = PictureList::find(path);
  if (!list)
    return list.takeError();
  if (list->pictures.empty())
    return createStringError(
        "the folder holds no JPEG or PNG pictures, no .npy or .npz files, and "
        "no test_data_set_N folders");
  Expected<DeclaredInput> declared = findInput(request);
  if (!declared)
    return declared.takeError();
  auto steps = Preprocessing::parse(request.options.preprocessing);
  if (!steps)
    return addContext("the preprocessing", steps.takeError());

  Expected<Picture> first = loadPicture(list->getPath(0), [](const Twine &) {});
  if (!first)
    return createStringError(list->locate(0) + toString(first.takeError()));
  auto input = PictureInput::fit(*declared, std::move(*steps), first->size);
  if (!input)
    return input.takeError();
  warnOfOthers(*list, request);
  return ArrayList{std::make_shared<PictureArray>(
      declared->name, std::move(*list), std::move(*input), request)};
}
