//===- Series.cpp - Data in many parts, read one after another ------------===//

#include "data/Arrays/Series.h"

#include "data/Arrays/Matching.h"
#include "data/Arrays/MemoryArray.h"
#include "data/Arrays/PiecewiseStream.h"
#include "data/Elements.h"
#include "data/Messages.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

namespace {
/// What the arrays of one folder share.
struct Series {
  /// The inputs are read in step, so one part is kept for them all.
  Expected<const ArrayList &> load(size_t part) {
    if (loadedPart != part) {
      if (Error error = parts[part].load().moveInto(loaded))
        return error;
      loadedPart = part;
    }
    return loaded;
  }

  std::vector<Part> parts;
  std::vector<int64_t> samples = {};
  /// Empty unless every part is one sample.
  std::vector<std::string> sampleFiles = {};
  std::optional<size_t> loadedPart = std::nullopt;
  ArrayList loaded = {};
};

/// An input or the labels, through the parts.
struct Strand {
  TensorSpec sample;
  /// For each part, the place of the array in its list.
  std::vector<size_t> places = {};
};

class SeriesStream final : public PiecewiseStream {
public:
  SeriesStream(std::shared_ptr<Series> series, Strand strand)
      : series(std::move(series)), strand(std::move(strand)) {}

private:
  Error makePiece(std::vector<char> &bytes) override {
    if (samplesLeft == 0 && nextPart == strand.places.size())
      return createStringError("it ends too early");
    const size_t part = samplesLeft == 0 ? nextPart++ : nextPart - 1;
    return addContext(series->parts[part].name, readSample(part, bytes));
  }

  Error readSample(size_t part, std::vector<char> &bytes) {
    if (samplesLeft == 0)
      if (Error error = openPart(part))
        return error;
    --samplesLeft;
    stored.resize(strand.sample.getNumElements() * getInfo(storedType).bytes);
    if (Error error = stream->read(stored))
      return error;
    return convertElements(storedType, stored, strand.sample.type, bytes);
  }

  Error openPart(size_t part) {
    Expected<const ArrayList &> arrays = series->load(part);
    if (!arrays)
      return arrays.takeError();
    if (strand.places[part] >= arrays->size())
      return createStringError("it changed while it was being read");
    const Array &array = *(*arrays)[strand.places[part]];
    Expected<TensorSpec> spec = array.getSpec();
    if (!spec)
      return spec.takeError();
    storedType = spec->type;
    samplesLeft = series->samples[part];
    return array.open().moveInto(stream);
  }

  std::shared_ptr<Series> series;
  Strand strand;
  size_t nextPart = 0;
  int64_t samplesLeft = 0;
  DataType storedType = DataType::Float32;
  std::unique_ptr<ByteStream> stream;
  std::vector<char> stored;
};

class SeriesArray final : public Array {
public:
  SeriesArray(std::shared_ptr<Series> series, Strand strand)
      : Array(strand.sample.name), series(std::move(series)),
        strand(std::move(strand)) {}

  Expected<TensorSpec> getSpec() const override {
    TensorSpec spec = strand.sample;
    spec.shape.insert(
        spec.shape.begin(),
        sum_of(ArrayRef(series->samples).take_front(strand.places.size())));
    return spec;
  }

  StreamOrError open() const override {
    return std::make_unique<SeriesStream>(series, strand);
  }

  ArrayRef<std::string> getSampleFiles() const override {
    return series->sampleFiles;
  }

  std::string locateSample(int64_t sample) const override {
    size_t part = 0;
    while (sample >= series->samples[part])
      sample -= series->samples[part++];
    return series->parts[part].name;
  }

private:
  std::shared_ptr<Series> series;
  Strand strand;
};

class Joiner {
public:
  Joiner(std::vector<Part> parts, const ReadRequest &request)
      : request(request), series(std::make_shared<Series>(std::move(parts))),
        inputs(request.inputs.size()) {}

  Expected<ArrayList> join();

private:
  Error addPart(size_t part);
  Error addLabels(const ArrayList &arrays, size_t part);
  Error extend(Strand &strand, TensorSpec sample, size_t place) const;

  const ReadRequest &request;
  std::shared_ptr<Series> series;
  std::vector<Strand> inputs;
  Strand labels;
  bool anyPartHasLabels = false;
  std::string labelsFault;
};
} // namespace

static size_t getPlace(const ArrayList &arrays,
                       const std::shared_ptr<const Array> &array) {
  return find(arrays, array) - arrays.begin();
}

Error Joiner::extend(Strand &strand, TensorSpec sample, size_t place) const {
  if (!strand.places.empty() && sample.shape != strand.sample.shape)
    return createStringError(
        formatv("a sample of '{0}' has shape {1} here, but {2} in {3}; a "
                "model is compiled for one shape",
                sample.name, formatShape(sample.shape),
                formatShape(strand.sample.shape), series->parts.front().name));
  strand.sample = std::move(sample);
  strand.places.push_back(place);
  return Error::success();
}

Error Joiner::addLabels(const ArrayList &arrays, size_t part) {
  std::shared_ptr<const Array> array = findArray(arrays, labelsName);
  if (!array)
    return createStringError("it has no labels, though other files do");
  Expected<TensorSpec> spec = array->getSpec();
  if (!spec)
    return spec.takeError();
  const int64_t samples = series->samples[part];
  std::vector<int64_t> &shape = spec->shape;
  if (spec->getNumElements() == samples)
    shape.clear();
  else if (!shape.empty() && shape.front() == samples)
    shape.erase(shape.begin());
  else if (samples != 1)
    return createStringError(
        formatv("it has {0} samples, but labels of shape {1}", samples,
                formatShape(shape)));
  return extend(labels, {labelsName.str(), DataType::Int64, shape},
                getPlace(arrays, array));
}

Error Joiner::addPart(size_t part) {
  Expected<const ArrayList &> arrays = series->load(part);
  if (!arrays)
    return arrays.takeError();
  Expected<Feeds> feeds = matchArrays(*arrays, request.inputs, request.states,
                                      /*isPart=*/true);
  if (!feeds)
    return feeds.takeError();
  series->samples.push_back(feeds->samples);
  const bool onlyState = all_of(feeds->inputs, std::mem_fn(&Feed::isState));
  for (auto [input, feed, strand] :
       zip_equal(request.inputs, feeds->inputs, inputs)) {
    if (!feed.array || (feed.isState && !onlyState && part > 0))
      continue;
    if (Error error =
            extend(strand, {input.name, input.type, feed.sample.shape},
                   getPlace(*arrays, feed.array)))
      return error;
  }
  anyPartHasLabels |= findArray(*arrays, labelsName) != nullptr;
  if (labelsFault.empty())
    labelsFault = toString(
        addContext(series->parts[part].name, addLabels(*arrays, part)));
  return Error::success();
}

Expected<ArrayList> Joiner::join() {
  for (auto [index, part] : enumerate(series->parts))
    if (Error error = addPart(index))
      return addContext(part.name, std::move(error));
  if (sum_of(series->samples) == std::ssize(series->parts))
    for (const Part &part : series->parts)
      series->sampleFiles.push_back(part.name);

  ArrayList arrays;
  for (Strand &strand : inputs)
    if (!strand.places.empty())
      arrays.push_back(
          std::make_shared<SeriesArray>(series, std::move(strand)));
  if (!anyPartHasLabels || request.hasInput(labelsName))
    return arrays;
  if (labelsFault.empty())
    arrays.push_back(std::make_shared<SeriesArray>(series, std::move(labels)));
  else
    arrays.push_back(
        makeFaultyArray(labelsName, createStringError(labelsFault)));
  return arrays;
}

Expected<ArrayList> eval::joinParts(std::vector<Part> parts,
                                    const ReadRequest &request) {
  return Joiner(std::move(parts), request).join();
}
