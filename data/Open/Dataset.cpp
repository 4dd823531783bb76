//===- Dataset.cpp - A user's data, fitted to a model's inputs ------------===//

#include "data/Dataset.h"

#include "data/Arrays/Matching.h"
#include "data/Elements.h"
#include "data/Labels/Labels.h"
#include "data/Messages.h"
#include "data/Open/Readers.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <cstring>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using importer::DeclaredInput;
using importer::ImportOptions;

static Error checkFinite(DataType type, ArrayRef<char> bytes) {
  if (getInfo(type).kind != DataTypeInfo::Kind::Float)
    return Error::success();
  for (auto [i, value] : enumerate(toDoubles(type, bytes)))
    if (std::isnan(value) || (std::isinf(value) && value > 0))
      return createStringError(
          formatv("element {0} is {1}, which cannot be calibrated on", i,
                  std::isnan(value) ? "NaN" : "infinity"));
  return Error::success();
}

namespace {
/// One pass over the samples of a feed.
class Cursor {
public:
  explicit Cursor(const Feed &feed) : feed(feed) {}

  Error readNext(DataType type, std::vector<char> &result) {
    if (!stream)
      if (Error error = feed.array->open().moveInto(stream))
        return error;
    stored.resize(product_of(feed.getShape(samplesRead)) *
                  getInfo(feed.sample.type).bytes);
    if (Error error = stream(stored))
      return error;
    ++samplesRead;
    return locate(convertElements(feed.sample.type, stored, type, result));
  }

  /// Adds the file or the line of the last sample to an error in its values.
  Error locate(Error error) const {
    if (!error)
      return error;
    const std::string place = feed.array->locateSample(samplesRead - 1);
    return place.empty() ? std::move(error)
                         : addContext(place, std::move(error));
  }

private:
  const Feed &feed;
  ByteStream stream;
  std::vector<char> stored;
  int64_t samplesRead = 0;
};

class FedSamples final : public SampleSource {
public:
  FedSamples(std::string path, Signature signature, Feeds feeds,
             bool refuseNonFinite)
      : path(std::move(path)), signature(std::move(signature)),
        feeds(std::move(feeds)), refuseNonFinite(refuseNonFinite) {}

  int64_t size() const override { return feeds.samples; }

  Error forEach(function_ref<Error(const Sample &)> visit) override {
    std::vector<Cursor> cursors(feeds.inputs.begin(), feeds.inputs.end());
    std::optional<Cursor> labels(feeds.labels);
    Sample sample;
    sample.inputs.resize(signature.inputs.size());
    for (int64_t i = 0; i < size(); ++i) {
      if (Error error = findSizes(i).moveInto(sample.sizes))
        return error;
      for (auto [input, feed, cursor, bytes] :
           zip_equal(signature.inputs, feeds.inputs, cursors, sample.inputs)) {
        if (!feed.array && input.name == seedName)
          bytes.assign(reinterpret_cast<const char *>(&i),
                       reinterpret_cast<const char *>(&i + 1));
        else if (!feed.array)
          bytes.resize(input.at(sample.sizes).getBytes());
        else if (!feed.isState && !feed.array->getSampleFiles().empty())
          sample.file = feed.array->getSampleFiles()[i];
        if (!feed.array || (feed.isState && i > 0))
          continue;
        if (Error error = readInput(cursor, input.type, bytes))
          return locate(path, i, "input '" + input.name + "'",
                        std::move(error));
      }
      if (labels)
        if (Error error = readLabels(*labels, sample))
          return locate(feeds.labelsPath, i, "the labels", std::move(error));
      if (Error error = visit(sample))
        return error;
    }
    return Error::success();
  }

  Expected<std::vector<int64_t>> findSizes(int64_t sample) const {
    std::vector<std::vector<int64_t>> shapes;
    std::string place;
    for (const Feed &feed : feeds.inputs) {
      shapes.push_back(feed.getShape(sample));
      if (feed.array && !feed.isState && !signature.sizes.empty())
        place = feed.array->locateSample(sample);
    }
    Expected<std::vector<int64_t>> sizes = signature.findSizes(shapes);
    if (sizes)
      return sizes;
    return addContext(path + ": " +
                          (place.empty() ? "sample " + itostr(sample) : place),
                      sizes.takeError());
  }

private:
  Error readInput(Cursor &cursor, DataType type,
                  std::vector<char> &bytes) const {
    if (Error error = cursor.readNext(type, bytes))
      return error;
    return refuseNonFinite ? cursor.locate(checkFinite(type, bytes))
                           : Error::success();
  }

  static Error readLabels(Cursor &cursor, Sample &sample) {
    std::vector<char> bytes;
    if (Error error = cursor.readNext(DataType::Int64, bytes))
      return error;
    std::vector<int64_t> labels(bytes.size() / sizeof(int64_t));
    std::memcpy(labels.data(), bytes.data(), bytes.size());
    if (labels.size() == 1)
      sample.label = labels.front();
    else
      sample.targets = std::move(labels);
    return Error::success();
  }

  static Error locate(StringRef path, int64_t sample, const Twine &part,
                      Error error) {
    return addContext(path + ": sample " + Twine(sample) + " of " + part,
                      std::move(error));
  }

  std::string path;
  Signature signature;
  Feeds feeds;
  bool refuseNonFinite;
};
} // namespace

static bool hasOpenSize(const DeclaredInput &input) {
  return !input.dims ||
         any_of(*input.dims, [](const auto &dim) { return !dim.size; });
}

Expected<Dataset> Dataset::open(StringRef path, ReadRequest request,
                                ArrayList arrays) {
  // Data is bound many times, and would repeat its warnings.
  for (auto *tell : {&request.warn, &request.note})
    *tell = [path = path.str(), tell = *tell,
             said = std::make_shared<StringSet<>>()](const Twine &text) {
      if (said->insert(text.str()).second)
        tell(path + ": " + text);
    };
  if (arrays.empty())
    if (Error error = readArrays(path.str(), request).moveInto(arrays))
      return addContext(path, std::move(error));
  return Dataset(path, std::move(arrays), std::move(request));
}

const TableForm *Dataset::getTableForm() const {
  return arrays.empty() ? nullptr : arrays.front()->getTableForm();
}

Expected<ImportOptions> Dataset::pinShapes(ArrayRef<DeclaredInput> inputs,
                                           const ImportOptions &options,
                                           const ImportOptions &named) const {
  const std::vector<DeclaredInput> fed = getFedInputs(inputs, options);
  Expected<Feeds> feeds = matchArrays(arrays, fed, request.states);
  if (!feeds)
    return addContext(path, feeds.takeError());

  ImportOptions pinned = options;
  for (auto [input, feed] : zip_equal(fed, feeds->inputs)) {
    if (!feed.array || !hasOpenSize(input))
      continue;
    pinned.shapes[input.name] = feed.sample.shape;
    for (auto [axis, dim, most] : enumerate(*input.dims, feed.sample.shape)) {
      int64_t least = most;
      for (const int64_t sample :
           seq(std::ssize(feed.array->getSampleShapes())))
        least = std::min(least, feed.getShape(sample)[axis]);
      const std::string name = input.nameSize(axis);
      if (dim.size || named.ranges.contains(name) ||
          (least == most && !dim.varies))
        continue;
      auto &[low, high] = pinned.ranges.try_emplace(name, 1, 1).first->second;
      low = std::min(low, least);
      high = std::max(high, most);
    }
  }
  return pinned;
}

const Preprocessing *Dataset::getPreprocessing() const {
  return arrays.empty() ? nullptr : arrays.front()->getPreprocessing();
}

Error Dataset::addLabels(Feeds &feeds, const Signature &signature) const {
  std::shared_ptr<const Array> labels = findArray(arrays, labelsName);
  ArrayRef<std::string> files;
  bool isInput = false;
  for (const Feed &feed : feeds.inputs) {
    // A model may have an input of this name.
    isInput |= labels && feed.array == labels;
    if (feed.array && files.empty())
      files = feed.array->getSampleFiles();
  }
  std::string file = request.options.labelsPath;
  if (file.empty() && isInput)
    return Error::success();
  if (file.empty())
    if (Error error = findLabelFile(path).moveInto(file))
      return addContext(path, std::move(error));
  if (!file.empty())
    if (Error error =
            readLabelFile(file, files, feeds.samples, request).moveInto(labels))
      return addContext(file, std::move(error));
  if (!labels) {
    auto inferred = arrays.front()->inferLabels(signature.outputs);
    if (!inferred || inferred->empty())
      return addContext(path, inferred.takeError());
    labels = makeLabelArray(*inferred);
  }

  feeds.labelsPath = file.empty() ? path : file;
  if (Error error = numberLabels(labels, request, signature).moveInto(labels))
    return addContext(feeds.labelsPath, std::move(error));
  return addContext(feeds.labelsPath, matchLabels(labels, feeds.samples,
                                                  TokenLayout::find(signature))
                                          .moveInto(feeds.labels));
}

Expected<std::unique_ptr<SampleSource>>
Dataset::bind(const Signature &signature, const BindOptions &options) const {
  Expected<Feeds> feeds =
      matchArrays(arrays, getFedInputs(signature), request.states);
  if (!feeds)
    return addContext(path, feeds.takeError());
  if (options.readLabels)
    if (Error error = addLabels(*feeds, signature))
      return error;
  auto samples = std::make_unique<FedSamples>(
      path, signature, std::move(*feeds), options.refuseNonFinite);
  if (!signature.sizes.empty())
    for (const int64_t sample : seq(samples->size()))
      if (Error error = samples->findSizes(sample).takeError())
        return error;
  return samples;
}
