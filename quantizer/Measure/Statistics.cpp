//===- Statistics.cpp - Collects calibration statistics -------------------===//

#include "quantizer/Measure/Statistics.h"

#include "quantizer/Measure/Patches.h"
#include "quantizer/Measure/Samples.h"

#include "llvm/Support/Parallel.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

using llvm::Error;
using llvm::Expected;

/// The channels' sizes come from as many samples as this work allows.
static constexpr int64_t sizingWork = 100'000'000'000;
static constexpr int64_t minSizingSamples = 32;

/// The patches that a layer's second moments are taken from.
static constexpr int64_t patchesPerColumn = 32;
static constexpr int64_t minPatches = 4096;
static constexpr int64_t maxPatches = 16384;

/// Products of columns are kept in blocks, small enough to bound their number.
static constexpr int64_t largestBlock = 5120;
static constexpr int64_t maxProducts = int64_t{1} << 28;

static constexpr int64_t maxScoredInputs = 256;

static constexpr float leastScoreWeight = 1.0F / 64;
/// Close calls are few, so the scores that win outright count a little too.
static constexpr float certainScoreWeight = 0.25;

namespace {
/// Takes patches from the input of one weight's contraction.
class PatchSampler {
public:
  PatchSampler(Patches patches, int64_t maxBlock, int64_t samples,
               int64_t keeps)
      : patches(std::move(patches)),
        sums(this->patches.getGroups(), this->patches.getColumns(), maxBlock),
        picker(std::clamp(patchesPerColumn * this->patches.getColumns(),
                          minPatches, maxPatches),
               samples),
        keeps(keeps) {}

  void add(ArrayRef<int64_t> sizes, function_ref<const float *()> getInput);
  MomentSums &getSums() { return sums; }
  std::vector<float> takeKept() { return std::move(kept); }

private:
  Patches patches;
  MomentSums sums;
  PatchPicker picker;
  /// How many more patches go to `kept`.
  int64_t keeps;
  std::vector<float> kept;
};
} // namespace

void PatchSampler::add(ArrayRef<int64_t> sizes,
                       function_ref<const float *()> getInput) {
  patches.setSizes(sizes);
  const std::vector<int64_t> positions = picker.pick(patches.getCount());
  if (positions.empty())
    return;
  const float *input = getInput();
  for (const int64_t position : positions) {
    const MutableArrayRef<float> patch = sums.append();
    patches.read(input, position, patch);
    if (keeps-- > 0)
      llvm::append_range(kept, patch);
  }
}

/// On every core, unless the tensors are too small to be worth waking them.
static void forEachTensor(const Inventory &inventory,
                          function_ref<void(size_t)> visit) {
  constexpr int64_t leastBytes = 256 << 10;
  if (countFrameBytes(inventory) < leastBytes)
    llvm::for_each(llvm::seq(inventory.getTensors().size()), visit);
  else
    llvm::parallelFor(0, inventory.getTensors().size(), visit);
}

static Expected<std::vector<Equalization>> equalize(const Inventory &inventory,
                                                    Frame &frame,
                                                    CalibrationSet &dataset,
                                                    Shifts shifts) {
  std::vector<std::optional<ChannelSizes>> sizes(inventory.getTensors().size());
  for (auto [own, tensor] : llvm::zip(sizes, inventory.getTensors()))
    if (tensor.kind == TensorKind::Activation)
      own.emplace(nn::getShape(tensor.value).empty() ||
                          !hasFixedChannels(tensor.value)
                      ? 1
                      : nn::getShape(tensor.value).back());

  const int64_t wanted =
      std::max(sizingWork / (inventory.getWork() + 1), minSizingSamples);
  if (Error error = frame.runSamples(
          dataset,
          [&](int64_t index) {
            return isSpread(index, dataset.countSamples(), wanted);
          },
          [&](int64_t) {
            forEachTensor(inventory, [&](size_t place) {
              if (sizes[place])
                sizes[place]->add(
                    frame.getFloats(inventory.getTensors()[place].value));
            });
          }))
    return error;
  return equalizeChannels(inventory, sizes, shifts);
}

static int64_t chooseBlockSize(ArrayRef<std::optional<Patches>> layers) {
  auto countProducts = [&](int64_t block) {
    int64_t products = 0;
    for (const std::optional<Patches> &layer : layers)
      if (layer)
        products += layer->getGroups() * layer->getColumns() *
                    std::min(layer->getColumns(), block);
    return products;
  };
  int64_t block = largestBlock;
  while (block > 1 && countProducts(block) > maxProducts)
    block /= 2;
  return block;
}

static std::vector<std::optional<PatchSampler>>
createSamplers(const Inventory &inventory, const Simulator &simulator,
               ArrayRef<Equalization> equalizations, int64_t samples) {
  std::vector<std::optional<Patches>> layers(equalizations.size());
  for (auto [layer, tensor, own] :
       llvm::zip(layers, inventory.getTensors(), equalizations))
    if (simulator.hasProbe(tensor))
      layer.emplace(tensor.contraction, own.shifts);
  const int64_t maxBlock = chooseBlockSize(layers);
  std::vector<std::optional<PatchSampler>> samplers(layers.size());
  for (auto [sampler, layer, tensor] :
       llvm::zip(samplers, layers, inventory.getTensors()))
    if (layer) {
      const bool keeps =
          layer->getGroups() == 1 && inventory.givesScores(tensor.contraction);
      sampler.emplace(std::move(*layer), maxBlock, samples,
                      keeps ? maxScoredInputs : 0);
    }
  return samplers;
}

/// A score's error counts as the slope of its probability does, so most in a
/// close call, and a little anyway.
static void addScores(Histogram &histogram, ArrayRef<float> scores,
                      ArrayRef<float> probabilities) {
  const float mean =
      llvm::sum_of(probabilities) / static_cast<float>(probabilities.size());
  std::vector<float> weights;
  weights.reserve(probabilities.size());
  for (float probability : probabilities)
    weights.push_back((mean > 0 ? std::abs(probability * (certainScoreWeight +
                                                          1 - probability)) /
                                      mean
                                : 1) +
                      leastScoreWeight);
  histogram.addWeighted(scores, weights);
}

static void addActivations(Statistics &statistics, const Inventory &inventory,
                           ArrayRef<Equalization> equalizations,
                           const Frame &frame) {
  forEachTensor(inventory, [&](size_t place) {
    TensorStatistics &observed = statistics[place];
    if (!observed.histogram)
      return;
    ArrayRef<float> values =
        frame.getFloats(inventory.getTensors()[place].value);
    observed.histogram->add(values, equalizations[place].channels);
    nn::KernelOp softmax = inventory.findSoftmaxOf(place);
    if (!softmax || !observed.shifts.empty())
      return;
    if (!observed.readerHistogram)
      observed.readerHistogram.emplace();
    addScores(*observed.readerHistogram, values, frame.getFloats(softmax));
  });
}

Statistics quantizer::deriveStatistics(const Inventory &inventory,
                                       StatisticsOptions options) {
  std::vector<Equalization> equalizations(inventory.getTensors().size());
  if (options.rowShifts)
    addRowShifts(inventory, equalizations,
                 /*mayShiftActivations=*/options.shifts == Shifts::None);
  Statistics statistics(equalizations.size());
  for (auto [observed, own] : llvm::zip(statistics, equalizations))
    observed.shifts = std::move(own.shifts);
  return statistics;
}

Expected<Statistics> quantizer::collectStatistics(const Inventory &inventory,
                                                  const Simulator &simulator,
                                                  CalibrationSet &dataset,
                                                  StatisticsOptions options,
                                                  OutlierScreen *screen,
                                                  const Advance &advance) {
  ArrayRef<StoredTensor> tensors = inventory.getTensors();
  Frame frame(simulator);
  std::vector<Equalization> equalizations;
  if (Error error = equalize(inventory, frame, dataset, options.shifts)
                        .moveInto(equalizations))
    return error;
  if (options.rowShifts)
    addRowShifts(inventory, equalizations,
                 /*mayShiftActivations=*/options.shifts == Shifts::None);

  const SampleSplit split(dataset.countSamples());
  std::vector<std::optional<PatchSampler>> samplers(tensors.size());
  if (options.moments)
    samplers = createSamplers(inventory, simulator, equalizations,
                              split.countFitted());
  Statistics statistics(tensors.size());
  for (auto [observed, tensor, own] :
       llvm::zip(statistics, tensors, equalizations)) {
    observed.shifts = own.shifts;
    observed.isObserved = true;
    if (tensor.kind == TensorKind::Activation)
      observed.histogram.emplace();
  }

  auto visit = [&](int64_t index) {
    advance(index, dataset.countSamples());
    addActivations(statistics, inventory, equalizations, frame);
    if (screen)
      screen->add(index, frame);
    if (split.isFitted(index))
      for (auto [sampler, weight] : llvm::zip(samplers, tensors))
        if (sampler)
          sampler->add(frame.getSizes(), [&] { return frame.probe(weight); });
  };
  if (Error error =
          frame.runSamples(dataset, [](int64_t) { return true; }, visit))
    return error;

  for (auto [observed, tensor] : llvm::zip(statistics, tensors))
    if (observed.histogram && observed.histogram->hasNaN())
      return llvm::createStringError(
          "calibration found NaN in tensor '" + tensor.name +
          "' of the FP32 model: check the calibration data");
  for (auto [place, observed] : llvm::enumerate(statistics))
    if (const size_t pooled = inventory.findPooledResult(place);
        observed.histogram && pooled != place)
      observed.readerHistogram = statistics[pooled].histogram;
  llvm::parallelFor(0, tensors.size(), [&](size_t place) {
    if (!samplers[place])
      return;
    statistics[place].moments = samplers[place]->getSums().finish(
        options.centres && simulator.hasBias(tensors[place]));
    statistics[place].scoredInputs = samplers[place]->takeKept();
  });
  return statistics;
}
