//===- Dataset.cpp - A user's data, fitted to a model's inputs ------------===//

#include "eval/Data/Dataset.h"

#include "eval/Data/Elements.h"
#include "eval/Data/Matching.h"
#include "eval/Data/Messages.h"
#include "eval/Data/Readers.h"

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
    stored.resize(feed.sample.getBytes());
    if (Error error = stream->read(stored))
      return error;
    return convertElements(feed.sample.type, stored, type, result);
  }

private:
  const Feed &feed;
  std::unique_ptr<ByteStream> stream;
  std::vector<char> stored;
};

class FedSamples final : public SampleSource {
public:
  FedSamples(std::string path, std::vector<TensorSpec> inputs, Feeds feeds,
             bool refuseNonFinite)
      : path(std::move(path)), inputs(std::move(inputs)),
        feeds(std::move(feeds)), refuseNonFinite(refuseNonFinite) {}

  int64_t size() const override { return feeds.samples; }

  Error forEach(function_ref<Error(const Sample &)> visit) override {
    std::vector<Cursor> cursors(feeds.inputs.begin(), feeds.inputs.end());
    std::optional<Cursor> labels(feeds.labels);
    Sample sample;
    for (const TensorSpec &input : inputs)
      sample.inputs.emplace_back(input.getBytes());
    for (int64_t i = 0; i < size(); ++i) {
      for (auto [input, feed, cursor, bytes] :
           zip_equal(inputs, feeds.inputs, cursors, sample.inputs)) {
        if (!feed.array || (feed.isState && i > 0))
          continue;
        if (Error error = readInput(cursor, input.type, bytes))
          return locate(i, "input '" + input.name + "'", std::move(error));
      }
      if (labels)
        if (Error error = readLabels(*labels, sample))
          return locate(i, "the labels", std::move(error));
      if (Error error = visit(sample))
        return error;
    }
    return Error::success();
  }

private:
  Error readInput(Cursor &cursor, DataType type,
                  std::vector<char> &bytes) const {
    if (Error error = cursor.readNext(type, bytes))
      return error;
    return refuseNonFinite ? checkFinite(type, bytes) : Error::success();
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

  Error locate(int64_t sample, const Twine &part, Error error) const {
    return addContext(path + ": sample " + Twine(sample) + " of " + part,
                      std::move(error));
  }

  std::string path;
  std::vector<TensorSpec> inputs;
  Feeds feeds;
  bool refuseNonFinite;
};
} // namespace

static std::vector<DeclaredInput::Dim> getFixedDims(ArrayRef<int64_t> shape) {
  std::vector<DeclaredInput::Dim> dims;
  for (int64_t size : shape)
    dims.push_back({size, ""});
  return dims;
}

static DeclaredInput applyOptions(DeclaredInput input,
                                  const ImportOptions &options) {
  if (auto shape = options.shapes.find(input.name);
      shape != options.shapes.end())
    input.dims = getFixedDims(shape->second);
  if (input.dims)
    for (DeclaredInput::Dim &dim : *input.dims)
      if (auto size = options.dims.find(dim.name);
          !dim.size && size != options.dims.end())
        dim.size = size->second;
  return input;
}

static bool hasOpenSize(const DeclaredInput &input) {
  return !input.dims ||
         any_of(*input.dims, [](const auto &dim) { return !dim.size; });
}

Expected<Dataset> Dataset::open(StringRef path, const StateNames &states) {
  Expected<ArrayList> arrays = readArrays(path.str());
  if (!arrays)
    return addContext(path, arrays.takeError());
  return Dataset(path, std::move(*arrays), states);
}

Expected<ImportOptions> Dataset::pinShapes(ArrayRef<DeclaredInput> inputs,
                                           const ImportOptions &options) const {
  std::vector<DeclaredInput> fed;
  for (const DeclaredInput &input : inputs)
    if (!options.constants.contains(input.name))
      fed.push_back(applyOptions(input, options));
  Expected<Feeds> feeds =
      matchArrays(arrays, fed, /*wantLabels=*/false, states);
  if (!feeds)
    return addContext(path, feeds.takeError());

  ImportOptions pinned = options;
  for (auto [input, feed] : zip_equal(fed, feeds->inputs))
    if (feed.array && hasOpenSize(input))
      pinned.shapes[input.name] = feed.sample.shape;
  return pinned;
}

Expected<std::unique_ptr<SampleSource>>
Dataset::bind(const Signature &signature, const BindOptions &options) const {
  std::vector<DeclaredInput> inputs;
  inputs.reserve(signature.inputs.size());
  for (const TensorSpec &input : signature.inputs)
    inputs.push_back({input.name, input.type, getFixedDims(input.shape)});
  Expected<Feeds> feeds = matchArrays(arrays, inputs, options.readLabels,
                                      states, TokenLayout::find(signature));
  if (!feeds)
    return addContext(path, feeds.takeError());
  return std::make_unique<FedSamples>(path, signature.inputs, std::move(*feeds),
                                      options.refuseNonFinite);
}
