//===- RefineWidths.cpp - Widens tensors until a build is accurate --------===//

#include "quantizer/Choose/ChooseWidths.h"
#include "quantizer/Choose/Costs.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

/// A round aims this far under the tolerable noise, so that few are needed.
static constexpr double aim = 0.8;
/// It removes at least this share of the noise.
static constexpr double leastGain = 0.2;
/// Rounding explains a shortfall if its simulation shows this share of it.
static constexpr double leastExplained = 0.1;
/// After so many rounds for one trial, whole kinds of tensor are widened.
static constexpr int maxGuidedRounds = 6;

static constexpr int64_t maxProbedWeight = 4096;

SmallVector<Probe> quantizer::listProbes(const Inventory &inventory) {
  SmallVector<Probe> probes = {{.gain = 3}, {.gain = 1.0 / 3}, {.drift = 2}};
  // Where each weight is used about once, wide activations cost next to
  // nothing.
  int64_t weights = 0;
  for (const StoredTensor &tensor : inventory.getTensors())
    weights += tensor.contraction ? nn::countElements(tensor.value) : 0;
  const bool takesAnyLevel = inventory.getUses().takesLogOfLevel();
  if (takesAnyLevel || inventory.getWork() < 2 * weights)
    probes.push_back({.gain = 10});
  if (takesAnyLevel)
    probes.push_back({.gain = 1.0 / 16});
  return probes;
}

namespace {
class WidthRefiner {
public:
  WidthRefiner(const WidthProblem &problem, Checker &checker,
               SensitivityMeter measureNoises, Widths &widths)
      : inventory(problem.inventory), planner(problem.planner),
        checker(checker), measureNoises(measureNoises), widths(widths),
        costs(inventory, planner) {}

  Error pass(size_t index, const Trial &trial);

private:
  /// The present width if there is no wider one.
  unsigned getNextWidth(size_t tensor, const Trial &trial) const;
  bool widenWorst(const Trial &trial, ArrayRef<double> noises, double excess);
  bool widenAll(unsigned width, function_ref<bool(size_t)> isChosen);
  bool widenByKind();

  const Inventory &inventory;
  Planner &planner;
  Checker &checker;
  SensitivityMeter measureNoises;
  Widths &widths;
  Costs costs;
};
} // namespace

unsigned WidthRefiner::getNextWidth(size_t tensor, const Trial &trial) const {
  // Perturbed samples never justify fp32, nor widening a large weight
  // unless the network is meant to take any loudness.
  if (trial.isProbe && !inventory.getUses().takesLogOfLevel() &&
      inventory.getTensors()[tensor].kind == TensorKind::Weight &&
      nn::countElements(inventory.getTensors()[tensor].value) > maxProbedWeight)
    return widths[tensor];
  const unsigned most = trial.isProbe ? wideWidth : floatWidth;
  std::vector<unsigned> choices = planner.listDefaultWidths(tensor);
  choices.push_back(floatWidth);
  for (const unsigned width : choices)
    if (width > widths[tensor] && width <= most)
      return width;
  return widths[tensor];
}

/// Takes the steps that pay best until they should remove `excess`.
bool WidthRefiner::widenWorst(const Trial &trial, ArrayRef<double> noises,
                              double excess) {
  struct Step {
    double worth;
    size_t tensor;
    unsigned width;
  };
  std::vector<Step> steps;
  double removable = 0;
  for (auto [tensor, noise] : enumerate(noises)) {
    if (!planner.isFree(tensor))
      continue;
    const unsigned next = getNextWidth(tensor, trial);
    if (noise > 0 && next != widths[tensor]) {
      steps.push_back(
          {noise / costs.getCost(tensor, widths[tensor], next), tensor, next});
      removable += noise;
    }
  }
  // What cannot be widened, such as a named format, bounds what is worth doing.
  const double fixed = sum_of(noises) - removable;
  excess = std::min(excess, removable - (fixed / 4));
  if (excess <= 0)
    return false;
  sort(steps, [](const Step &left, const Step &right) {
    return std::pair(right.worth, left.tensor) <
           std::pair(left.worth, right.tensor);
  });
  // If one tensor causes most of the noise, widening cheap ones first is waste.
  const double least = excess / static_cast<double>(steps.size()) / 16;
  for (const Step &step : steps) {
    if (noises[step.tensor] < least)
      continue;
    widths[step.tensor] = step.width;
    excess -= noises[step.tensor];
    if (excess <= 0)
      break;
  }
  return true;
}

bool WidthRefiner::widenAll(unsigned width,
                            function_ref<bool(size_t)> isChosen) {
  bool hasChanged = false;
  for (auto [tensor, own] : enumerate(widths)) {
    if (!planner.isFree(tensor) || own >= width || !isChosen(tensor))
      continue;
    own = planner.holdsWidth(width) ? width : floatWidth;
    hasChanged = true;
  }
  return hasChanged;
}

/// For what the simulation does not show. A product of narrow weights may round
/// its input to int16, which hurts first where that input is the model's own.
bool WidthRefiner::widenByKind() {
  auto readsFloats = [&](size_t tensor, bool mustBeFirst) {
    mlir::Operation *product = inventory.getTensors()[tensor].contraction;
    if (!product)
      return false;
    const mlir::Value input = product->getOperand(0);
    const std::optional<size_t> stored = inventory.find(getOuterValue(input));
    return mustBeFirst
               ? !inventory.getUses().getFacts(input).isLearned
               : !stored || planner.getWidth(*stored, widths) > narrowWidth;
  };
  auto isActivation = [&](size_t tensor) {
    return inventory.getTensors()[tensor].kind == TensorKind::Activation;
  };
  auto any = [](size_t) { return true; };
  return widenAll(wideWidth,
                  [&](size_t tensor) { return readsFloats(tensor, true); }) ||
         widenAll(wideWidth,
                  [&](size_t tensor) { return readsFloats(tensor, false); }) ||
         widenAll(wideWidth, any) || widenAll(floatWidth, isActivation) ||
         widenAll(floatWidth, any);
}

Error WidthRefiner::pass(size_t index, const Trial &trial) {
  for (int round = 0;; ++round) {
    const Plan plan = planner.makePlan(widths);
    Expected<Checker::Result> result = checker.check(plan, index);
    if (!result)
      return result.takeError();
    const double real = result->noise;
    // A probe already imitates unseen data, so it needs no further margin.
    const double tolerable =
        trial.isProbe ? tolerableNoise : getTolerableNoise(inventory);
    // A core with no wide posits computes fp32 in software, and slowly.
    const bool wantsMargin = planner.holdsWidth(wideWidth);
    if (result->holds && (real <= tolerable || !wantsMargin))
      return Error::success();
    Expected<Sensitivity> measured = measureNoises(plan, *trial.samples);
    if (!measured)
      return measured.takeError();

    const double simulated = sum_of(measured->noises);
    if (round < maxGuidedRounds &&
        simulated >= std::min(leastExplained * real, tolerable)) {
      // The two may differ, as where a state drifts. Each is to be tolerable.
      const double kept =
          std::min(1 - leastGain,
                   aim * tolerable / (std::isfinite(real) ? real : simulated));
      if (widenWorst(trial, measured->noises, (1 - kept) * simulated))
        continue;
      return Error::success();
    }
    if (trial.isProbe || !widenByKind())
      return Error::success();
  }
}

Error quantizer::refineWidths(const WidthProblem &problem, Checker &checker,
                              SensitivityMeter measureNoises, Widths &widths) {
  // Widening cannot help if the named formats alone are too noisy.
  double named = 0;
  for (auto [tensor, noise] : enumerate(problem.sensitivity.noises))
    named += problem.planner.isFree(tensor) ? 0 : noise;
  if (problem.samples != 0 && named > getTolerableNoise(problem.inventory))
    return Error::success();

  WidthRefiner refiner(problem, checker, measureNoises, widths);
  Expected<std::vector<Trial>> trials =
      checker.listTrials(listProbes(problem.inventory));
  if (!trials)
    return trials.takeError();
  for (auto [index, trial] : enumerate(*trials))
    if (Error error = refiner.pass(index, trial))
      return error;
  return Error::success();
}
