//===- Series.cpp - Joins batches of samples into one array ---------------===//

#include "data/Arrays/Series.h"

#include "data/Arrays/Matching.h"
#include "data/Arrays/MemoryArray.h"
#include "data/Elements.h"
#include "data/Messages.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

namespace {
/// What the arrays of one folder share.
struct Series {
  /// The inputs are read in step, so one batch is kept for them all.
  Expected<const ArrayList &> load(size_t batch) {
    if (loadedBatch != batch) {
      if (Error error = batches[batch].load().moveInto(loaded))
        return error;
      loadedBatch = batch;
    }
    return loaded;
  }

  std::vector<SampleBatch> batches;
  std::vector<int64_t> samples = {};
  /// Empty unless every batch is one sample.
  std::vector<std::string> sampleFiles = {};
  std::optional<size_t> loadedBatch = std::nullopt;
  ArrayList loaded = {};
};

/// An input or the labels, through the batches.
struct JoinedArray {
  TensorSpec sample;
  /// For each batch, the place of the array in its list.
  std::vector<size_t> places = {};
  /// For each sample. The one above has their bounds.
  std::vector<std::vector<int64_t>> shapes = {};
};

/// Gives a sample at each call.
struct SeriesReader {
  Error operator()(std::vector<char> &bytes) {
    if (samplesLeft == 0 && nextBatch == joined.places.size())
      return createStringError("it ends too early");
    const size_t batch = samplesLeft == 0 ? nextBatch++ : nextBatch - 1;
    return addContext(series->batches[batch].name, readSample(batch, bytes));
  }

  Error readSample(size_t batch, std::vector<char> &bytes) {
    if (samplesLeft == 0)
      if (Error error = openBatch(batch))
        return error;
    --samplesLeft;
    stored.resize(product_of(joined.shapes[nextSample++]) *
                  getInfo(storedType).bytes);
    if (Error error = stream(stored))
      return error;
    return convertElements(storedType, stored, joined.sample.type, bytes);
  }

  Error openBatch(size_t batch) {
    Expected<const ArrayList &> arrays = series->load(batch);
    if (!arrays)
      return arrays.takeError();
    if (joined.places[batch] >= arrays->size())
      return createStringError("it changed while it was being read");
    const Array &array = *(*arrays)[joined.places[batch]];
    Expected<TensorSpec> spec = array.getSpec();
    if (!spec)
      return spec.takeError();
    storedType = spec->type;
    samplesLeft = series->samples[batch];
    return array.open().moveInto(stream);
  }

  std::shared_ptr<Series> series;
  JoinedArray joined;
  size_t nextBatch = 0;
  size_t nextSample = 0;
  int64_t samplesLeft = 0;
  DataType storedType = DataType::Float32;
  ByteStream stream = {};
  std::vector<char> stored = {};
};

class SeriesArray final : public Array {
public:
  SeriesArray(std::shared_ptr<Series> series, JoinedArray joined)
      : Array(joined.sample.name), series(std::move(series)),
        joined(std::move(joined)), isRagged(!all_equal(this->joined.shapes)) {}

  Expected<TensorSpec> getSpec() const override {
    TensorSpec spec = joined.sample;
    spec.shape.insert(
        spec.shape.begin(),
        sum_of(ArrayRef(series->samples).take_front(joined.places.size())));
    return spec;
  }

  StreamOrError open() const override {
    return joinPieces(SeriesReader{series, joined});
  }

  ArrayRef<std::vector<int64_t>> getSampleShapes() const override {
    return isRagged ? ArrayRef(joined.shapes)
                    : ArrayRef<std::vector<int64_t>>();
  }

  ArrayRef<std::string> getSampleFiles() const override {
    return series->sampleFiles;
  }

  std::string locateSample(int64_t sample) const override {
    size_t batch = 0;
    while (sample >= series->samples[batch])
      sample -= series->samples[batch++];
    return series->batches[batch].name;
  }

private:
  std::shared_ptr<Series> series;
  JoinedArray joined;
  bool isRagged;
};

class BatchJoiner {
public:
  BatchJoiner(std::vector<SampleBatch> batches, const ReadRequest &request)
      : request(request), series(std::make_shared<Series>(std::move(batches))),
        inputs(request.inputs.size()) {}

  Expected<ArrayList> join();

private:
  Error addBatch(size_t batch);
  Error addLabels(const ArrayList &arrays, size_t batch);
  Error extend(JoinedArray &joined, TensorSpec sample, size_t place) const;

  const ReadRequest &request;
  std::shared_ptr<Series> series;
  std::vector<JoinedArray> inputs;
  JoinedArray labels;
  bool anyBatchHasLabels = false;
  std::string labelsFault;
};
} // namespace

static size_t getPlace(const ArrayList &arrays,
                       const std::shared_ptr<const Array> &array) {
  return find(arrays, array) - arrays.begin();
}

Error BatchJoiner::extend(JoinedArray &joined, TensorSpec sample,
                          size_t place) const {
  // An input's shape fits its open sizes, or it would not have come here.
  const bool mayDiffer =
      &joined != &labels && !request.states.contains(sample.name);
  if (!joined.places.empty() && !mayDiffer &&
      sample.shape != joined.sample.shape)
    return createStringError(formatv(
        "a sample of '{0}' has shape {1} here, but {2} in {3}", sample.name,
        formatShape(sample.shape), formatShape(joined.sample.shape),
        series->batches.front().name));
  joined.shapes.insert(joined.shapes.end(), series->samples.back(),
                       sample.shape);
  for (auto [size, bound] : zip(sample.shape, joined.sample.shape))
    size = std::max(size, bound);
  joined.sample = std::move(sample);
  joined.places.push_back(place);
  return Error::success();
}

Error BatchJoiner::addLabels(const ArrayList &arrays, size_t batch) {
  std::shared_ptr<const Array> array = findArray(arrays, labelsName);
  if (!array)
    return createStringError("it has no labels, though other files do");
  Expected<TensorSpec> spec = array->getSpec();
  if (!spec)
    return spec.takeError();
  const int64_t samples = series->samples[batch];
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

Error BatchJoiner::addBatch(size_t batch) {
  Expected<const ArrayList &> arrays = series->load(batch);
  if (!arrays)
    return arrays.takeError();
  Expected<Feeds> feeds = matchArrays(*arrays, request.inputs, request.states,
                                      /*isPart=*/true);
  if (!feeds)
    return feeds.takeError();
  series->samples.push_back(feeds->samples);
  const bool onlyState = all_of(feeds->inputs, std::mem_fn(&Feed::isState));
  for (auto [input, feed, joined] :
       zip_equal(request.inputs, feeds->inputs, inputs)) {
    if (!feed.array || (feed.isState && !onlyState && batch > 0))
      continue;
    if (Error error =
            extend(joined, {input.name, input.type, feed.sample.shape},
                   getPlace(*arrays, feed.array)))
      return error;
  }
  anyBatchHasLabels |= findArray(*arrays, labelsName) != nullptr;
  if (labelsFault.empty())
    labelsFault = toString(
        addContext(series->batches[batch].name, addLabels(*arrays, batch)));
  return Error::success();
}

Expected<ArrayList> BatchJoiner::join() {
  for (auto [index, batch] : enumerate(series->batches))
    if (Error error = addBatch(index))
      return addContext(batch.name, std::move(error));
  if (sum_of(series->samples) == std::ssize(series->batches))
    for (const SampleBatch &batch : series->batches)
      series->sampleFiles.push_back(batch.name);

  ArrayList arrays;
  for (JoinedArray &joined : inputs)
    if (!joined.places.empty())
      arrays.push_back(
          std::make_shared<SeriesArray>(series, std::move(joined)));
  if (!anyBatchHasLabels || request.hasInput(labelsName))
    return arrays;
  if (labelsFault.empty())
    arrays.push_back(std::make_shared<SeriesArray>(series, std::move(labels)));
  else
    arrays.push_back(
        makeFaultyArray(labelsName, createStringError(labelsFault)));
  return arrays;
}

Expected<ArrayList> eval::joinBatches(std::vector<SampleBatch> batches,
                                      const ReadRequest &request) {
  return BatchJoiner(std::move(batches), request).join();
}
