//===- Survey.cpp - What the calibration samples show ---------------------===//

#include "quantizer/Measure/Survey.h"

#include "quantizer/Measure/Balance.h"
#include "quantizer/Measure/Patches.h"
#include "quantizer/Measure/RowShifts.h"
#include "quantizer/Measure/Samples.h"

#include "llvm/Support/Parallel.h"

#include <random>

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

static constexpr float leastScoreWeight = 1.0F / 64;

namespace {
/// Takes patches from the input of one weight's contraction.
class PatchSampler {
public:
  PatchSampler(Patches patches, int64_t maxBlock, int64_t samples)
      : patches(std::move(patches)),
        sums(this->patches.getGroups(), this->patches.getColumns(), maxBlock),
        samples(samples),
        wanted(std::clamp(patchesPerColumn * this->patches.getColumns(),
                          minPatches, maxPatches)) {}

  void add(function_ref<const float *()> getInput);
  MomentSums &getSums() { return sums; }

private:
  Patches patches;
  MomentSums sums;
  int64_t samples;
  int64_t wanted;
  int64_t seen = 0;
  std::minstd_rand random;
};
} // namespace

void PatchSampler::add(function_ref<const float *()> getInput) {
  const int64_t before = wanted * seen / samples;
  const int64_t total = patches.getCount();
  const int64_t count = std::min((wanted * ++seen / samples) - before, total);
  if (count == 0)
    return;
  const float *input = getInput();
  // One patch at random from each of `count` stretches.
  for (int64_t i = 0; i < count; ++i) {
    const int64_t first = total * i / count;
    const int64_t length = (total * (i + 1) / count) - first;
    patches.read(input, first + static_cast<int64_t>(random() % length),
                 sums.append());
  }
}

static Expected<std::vector<Balance>> balance(const Inventory &inventory,
                                              Frame &frame, Runner &runner,
                                              bool allowsShifts) {
  std::vector<std::optional<ChannelSizes>> sizes(inventory.getTensors().size());
  for (auto [own, tensor] : llvm::zip(sizes, inventory.getTensors()))
    if (tensor.kind == TensorKind::Activation)
      own.emplace(nn::getShape(tensor.value).empty()
                      ? 1
                      : nn::getShape(tensor.value).back());

  const int64_t wanted =
      std::max(sizingWork / (inventory.getWork() + 1), minSizingSamples);
  if (Error error = frame.runSamples(
          runner,
          [&](int64_t index) {
            return isSpread(index, runner.countSamples(), wanted);
          },
          [&](int64_t) {
            for (auto [own, tensor] : llvm::zip(sizes, inventory.getTensors()))
              if (own)
                own->add(frame.getFloats(tensor.value));
          }))
    return error;
  return balanceChannels(inventory, sizes, allowsShifts);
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
               ArrayRef<Balance> balances, int64_t samples) {
  std::vector<std::optional<Patches>> layers(balances.size());
  for (auto [layer, tensor, own] :
       llvm::zip(layers, inventory.getTensors(), balances))
    if (simulator.hasProbe(tensor))
      layer.emplace(tensor.contraction, own.shifts);
  const int64_t maxBlock = chooseBlockSize(layers);
  std::vector<std::optional<PatchSampler>> samplers(layers.size());
  for (auto [sampler, layer] : llvm::zip(samplers, layers))
    if (layer)
      sampler.emplace(std::move(*layer), maxBlock, samples);
  return samplers;
}

/// A score's error counts as its probability does, and a little anyway.
static void addScores(Histogram &histogram, ArrayRef<float> scores,
                      ArrayRef<float> probabilities) {
  const float mean =
      llvm::sum_of(probabilities) / static_cast<float>(probabilities.size());
  std::vector<float> weights;
  weights.reserve(probabilities.size());
  for (float probability : probabilities)
    weights.push_back((mean > 0 ? probability / mean : 1) + leastScoreWeight);
  histogram.addWeighted(scores, weights);
}

static void addActivations(Survey &survey, const Inventory &inventory,
                           ArrayRef<Balance> balances, const Frame &frame) {
  for (auto [place, findings, tensor] :
       llvm::enumerate(survey, inventory.getTensors())) {
    if (!findings.histogram)
      continue;
    ArrayRef<float> values = frame.getFloats(tensor.value);
    findings.histogram->add(values, balances[place].channels);
    nn::KernelOp softmax = inventory.findSoftmaxOf(place);
    if (!softmax || !findings.shifts.empty())
      continue;
    if (!findings.heeded)
      findings.heeded.emplace();
    addScores(*findings.heeded, values, frame.getFloats(softmax));
  }
}

Survey quantizer::guessSurvey(const Inventory &inventory,
                              SurveyOptions options) {
  std::vector<Balance> balances(inventory.getTensors().size());
  if (options.rowShifts)
    addRowShifts(inventory, balances, /*mayShiftActivations=*/!options.shifts);
  Survey survey(balances.size());
  for (auto [findings, own] : llvm::zip(survey, balances))
    findings.shifts = std::move(own.shifts);
  return survey;
}

Expected<Survey> quantizer::takeSurvey(const Inventory &inventory,
                                       const Simulator &simulator,
                                       Runner &runner, SurveyOptions options,
                                       OutlierScreen *screen,
                                       const Advance &advance) {
  ArrayRef<StoredTensor> tensors = inventory.getTensors();
  Frame frame(simulator);
  std::vector<Balance> balances;
  if (Error error =
          balance(inventory, frame, runner, options.shifts).moveInto(balances))
    return error;
  if (options.rowShifts)
    addRowShifts(inventory, balances, /*mayShiftActivations=*/!options.shifts);

  const SampleSplit split(runner.countSamples());
  std::vector<std::optional<PatchSampler>> samplers(tensors.size());
  if (options.moments)
    samplers =
        createSamplers(inventory, simulator, balances, split.countFitted());
  Survey survey(tensors.size());
  for (auto [findings, tensor, own] : llvm::zip(survey, tensors, balances)) {
    findings.shifts = own.shifts;
    findings.isObserved = true;
    if (tensor.kind == TensorKind::Activation)
      findings.histogram.emplace();
  }

  auto visit = [&](int64_t index) {
    advance(index, runner.countSamples());
    addActivations(survey, inventory, balances, frame);
    if (screen)
      screen->add(index, frame);
    if (split.isFitted(index))
      for (auto [sampler, weight] : llvm::zip(samplers, tensors))
        if (sampler)
          sampler->add([&] { return frame.probe(weight); });
  };
  if (Error error =
          frame.runSamples(runner, [](int64_t) { return true; }, visit))
    return error;

  for (auto [findings, tensor] : llvm::zip(survey, tensors))
    if (findings.histogram && findings.histogram->hasNaN())
      return llvm::createStringError(
          "calibration found NaN in tensor '" + tensor.name +
          "' of the FP32 model: check the calibration data");
  for (auto [place, findings] : llvm::enumerate(survey))
    if (const size_t survivors = inventory.findSurvivors(place);
        findings.histogram && survivors != place)
      findings.heeded = survey[survivors].histogram;
  for (auto [findings, sampler, weight] : llvm::zip(survey, samplers, tensors))
    if (sampler)
      findings.moments = sampler->getSums().finish(options.centres &&
                                                   simulator.hasBias(weight));
  return survey;
}
