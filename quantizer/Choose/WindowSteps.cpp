//===- WindowSteps.cpp - Orders windows by time saved for noise -----------===//

#include "quantizer/Choose/WindowSteps.h"

#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/InputRounding.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

/// GPTQ hides about this much of the noise of a weight's nearest rounding.
static constexpr double gptqGain = 2;
/// Rounding and storing an element takes as long as this many wide elements.
static constexpr double storedElementCost = 5;

/// More weights than this stay in no cache.
static constexpr int64_t maxCachedWeights = 16 << 20;

namespace {

/// A quicker way to compute a layer.
struct Shortcut {
  size_t weight;
  /// The tensors that must keep to a window of `span` counts.
  SmallVector<size_t, 2> tensors;
  int64_t span;
  double time;
  /// The bits that the input is rounded to, if it is, and the noise of that.
  unsigned inputBits = 0;
  double inputNoise = 0;
};

class StepFinder {
public:
  StepFinder(const WidthProblem &problem, const Widths &widths, bool mayClip)
      : problem(problem), inventory(problem.inventory),
        planner(problem.planner), widths(widths), mayClip(mayClip) {}

  std::vector<WindowStep> findSteps();

private:
  std::optional<double> getWindowNoise(size_t tensor, int64_t span);
  bool findStoredInputs(mlir::Value input, SmallVectorImpl<size_t> &tensors);
  bool readsPosits(mlir::Value input) const;
  double getLeastTime(size_t weight) const;
  void offer(Shortcut shortcut);
  double getTime(size_t weight, int64_t inputSpan, bool hasByteWeights) const;
  void offerBytes(Shortcut shortcut);
  void offerRounding(size_t weight, bool isStored);
  void addLayer(size_t weight);
  WindowStep take(const Shortcut &shortcut, WindowStep step);

  const WidthProblem &problem;
  const Inventory &inventory;
  Planner &planner;
  const Widths &widths;
  bool mayClip;
  int64_t weights = 0;
  std::vector<Shortcut> shortcuts;
  /// Of each weight's layer, with the shortcuts taken so far.
  std::map<size_t, double> times;
  std::map<std::pair<size_t, int64_t>, std::optional<double>> windowNoises;
};

} // namespace

/// What a window adds to the outputs' noise, if the tensor can have one.
std::optional<double> StepFinder::getWindowNoise(size_t tensor, int64_t span) {
  if (span == 0)
    return 0;
  auto [place, isNew] = windowNoises.try_emplace({tensor, span});
  if (isNew && planner.isObserved(tensor))
    if (const std::optional<double> factor = planner.estimateWindowNoise(
            tensor, planner.getWidth(tensor, widths), span))
      place->second =
          problem.sensitivity.noises[tensor] * std::max(*factor - 1, 0.0);
  return place->second;
}

/// Fails unless `input` only rearranges padding and narrow activations.
bool StepFinder::findStoredInputs(mlir::Value input,
                                  SmallVectorImpl<size_t> &tensors) {
  if (mlir::Operation *op = input.getDefiningOp(); op && nn::isView(op))
    return !isa<nn::GatherOp>(op) &&
           all_of(op->getOperands(), [&](mlir::Value part) {
             return findStoredInputs(part, tensors);
           });
  if (const auto data = nn::ConstantData::of(input))
    return data->isSplat() && data->get<float>(0) == 0;
  const std::optional<size_t> stored = inventory.find(getOuterValue(input));
  if (!stored || planner.getWidth(*stored, widths) > narrowWidth)
    return false;
  tensors.push_back(planner.getLeader(*stored));
  return true;
}

bool StepFinder::readsPosits(mlir::Value input) const {
  if (mlir::Operation *op = input.getDefiningOp())
    return nn::isView(op) && readsPosits(op->getOperand(0));
  const std::optional<size_t> stored = inventory.find(getOuterValue(input));
  return stored && planner.getWidth(*stored, widths) != floatWidth;
}

/// No product is quicker than its weights arrive.
double StepFinder::getLeastTime(size_t weight) const {
  const int64_t own = nn::countElements(inventory.getTensors()[weight].value);
  return weights > maxCachedWeights
             ? static_cast<double>(own) * planner.getTimeCosts().streamedWeight
             : 0;
}

void StepFinder::offer(Shortcut shortcut) {
  shortcut.time = std::max(shortcut.time, getLeastTime(shortcut.weight));
  if (shortcut.time < times[shortcut.weight] &&
      all_of(
          shortcut.tensors,
          [&](size_t tensor) {
            return getWindowNoise(tensor, shortcut.span).has_value();
          }))
    shortcuts.push_back(shortcut);
}

/// Whether each weight is used once, so that rounding the input costs little.
static bool isPerceptronLayer(mlir::Operation *op) {
  return nn::countElements(op->getResult(0)) ==
         nn::getShape(op->getResult(0)).back();
}

double StepFinder::getTime(size_t weight, int64_t inputSpan,
                           bool hasByteWeights) const {
  mlir::Operation *op = inventory.getTensors()[weight].contraction;
  return static_cast<double>(countMultiplyAdds(op)) *
         planner.getTimeCosts().narrowProduct(op, inputSpan, hasByteWeights);
}

void StepFinder::offerBytes(Shortcut shortcut) {
  shortcut.tensors.push_back(shortcut.weight);
  shortcut.time = getTime(shortcut.weight, posit::byteSpan, true);
  if (shortcut.time < getTime(shortcut.weight, wholeSpan, true))
    offer(shortcut);
}

/// Offers to round the input as the layer runs, which clips nothing.
void StepFinder::offerRounding(size_t weight, bool isStored) {
  mlir::Operation *op = inventory.getTensors()[weight].contraction;
  const std::optional<double> factor =
      planner.estimateByteInputNoise(weight, planner.getWidth(weight, widths));
  if (!factor)
    return;
  const double noise = problem.sensitivity.noises[weight] * gptqGain * *factor;
  // One unit in all suits a picture, and not what was found to need more bits.
  const bool isRaw = !inventory.getUses().getFacts(op->getOperand(0)).isLearned;
  const bool gains = nn::gainsByRoundingInput(op);
  const bool suitsInt16 =
      nn::isPointwise(op) ? gains || planner.getTimeCosts().isMicrocontroller
                          : isRaw;
  const auto products = static_cast<double>(countMultiplyAdds(op));
  // Rounding takes time, and so does the padding of a first layer.
  constexpr double rounding = 0.25;
  for (const bool hasWindow : {false, true})
    if (suitsInt16 && !isStored)
      offer({weight, SmallVector<size_t, 2>(hasWindow ? 1 : 0, weight),
             hasWindow ? posit::byteSpan : 0,
             std::max(products, getTime(weight, wholeSpan, hasWindow)) +
                 (products * rounding),
             2 * CHAR_BIT, std::ldexp(noise, -2 * CHAR_BIT)});
  if (gains || isRaw)
    offerBytes({weight, {}, posit::byteSpan, 0, CHAR_BIT, noise});
}

void StepFinder::addLayer(size_t weight) {
  mlir::Operation *op = inventory.getTensors()[weight].contraction;
  const TimeCosts &costs = planner.getTimeCosts();
  const auto products = static_cast<double>(countMultiplyAdds(op));
  double &time = times[weight] = products * costs.wideProduct;
  // Panels of counts could not serve a lookup.
  if (planner.getWidth(weight, widths) > narrowWidth || isDepthwise(op) ||
      inventory.getTensors()[weight].isTied)
    return;

  SmallVector<size_t, 2> inputs;
  const bool isStored = findStoredInputs(op->getOperand(0), inputs);
  // Under posit arithmetic, whatever is no posit is rounded to int16.
  if (isStored || (costs.roundsInputs ? planner.roundsInput(weight)
                                      : !readsPosits(op->getOperand(0)))) {
    time = getTime(weight, wholeSpan, false);
    offer(
        {weight, {weight}, posit::byteSpan, getTime(weight, wholeSpan, true)});
  } else {
    // Weights take as long to decode for floats.
    time += std::max(getTime(weight, wholeSpan, false) - products, 0.0);
  }
  if (isStored && mayClip) {
    offer({weight, inputs, posit::winogradSpan,
           getTime(weight, posit::winogradSpan, false)});
    offerBytes({weight, inputs, posit::byteSpan, 0});
  } else if (!isStored || isPerceptronLayer(op)) {
    offerRounding(weight, isStored);
  }
}

WindowStep StepFinder::take(const Shortcut &shortcut, WindowStep step) {
  for (size_t tensor : shortcut.tensors) {
    int64_t &span = step.choices.spans[tensor];
    if (span != 0 && span <= shortcut.span)
      continue;
    step.addedNoise +=
        std::max(getWindowNoise(tensor, shortcut.span).value_or(0) -
                     getWindowNoise(tensor, span).value_or(0),
                 0.0);
    span = shortcut.span;
  }
  step.addedNoise += shortcut.inputNoise;
  if (shortcut.inputBits != 0)
    step.choices.inputBits[shortcut.weight] = shortcut.inputBits;
  step.time -= times[shortcut.weight] - shortcut.time;
  return step;
}

std::vector<WindowStep> StepFinder::findSteps() {
  for (const StoredTensor &tensor : inventory.getTensors())
    weights += tensor.contraction ? nn::countElements(tensor.value) : 0;
  double time = 0;
  for (auto [place, tensor] : enumerate(inventory.getTensors())) {
    if (tensor.contraction) {
      addLayer(place);
      time += std::max(times[place], getLeastTime(place));
    } else if (tensor.kind == TensorKind::Activation) {
      time += storedElementCost * planner.getTimeCosts().wideElement *
              static_cast<double>(nn::countElements(tensor.value));
    }
  }
  std::vector<WindowStep> steps = {{{}, time, 0}};
  while (!shortcuts.empty()) {
    const WindowStep &last = steps.back();
    std::vector<double> prices;
    for (const Shortcut &shortcut : shortcuts) {
      // A copy of all the choices would make this cubic in the layers.
      WindowStep own{{}, 0, 0};
      for (size_t tensor : shortcut.tensors)
        own.choices.spans[tensor] = last.choices.getSpan(tensor);
      own = take(shortcut, std::move(own));
      prices.push_back(own.addedNoise / -own.time);
    }
    const Shortcut best = shortcuts[min_element(prices) - prices.begin()];
    steps.push_back(take(best, last));
    times[best.weight] = best.time;
    erase_if(shortcuts, [&](const Shortcut &shortcut) {
      return shortcut.time >= times[shortcut.weight];
    });
  }
  return steps;
}

std::vector<WindowStep> quantizer::findWindowSteps(const WidthProblem &problem,
                                                   const Widths &widths,
                                                   bool mayClip) {
  return StepFinder(problem, widths, mayClip).findSteps();
}
