//===- DefaultWidths.cpp - The widths where nothing is asked --------------===//

#include "quantizer/Choose/ChooseWidths.h"
#include "quantizer/Choose/Frontier.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

/// A tensor is widened if its SQNR when narrow, outliers aside, is under this.
static constexpr double minBulkSqnr = 28;

// These are the outputs' noise, as a share of their signal.

/// Tensors are widened whatever it costs down to `tolerableNoise`. A network of
/// little work can afford more room for unseen data: 30 dB.
static constexpr double smallNetworkNoise = 1e-3;
static constexpr int64_t maxSmallWork = 50'000'000;
static constexpr int64_t maxTinyWork = 200'000;
/// Nothing is widened once it is this low: 43 dB.
static constexpr double negligibleNoise = 5e-5;
/// In between, doubling the time or the weights must remove this much noise.
static constexpr double usualPrice = 4e-3;
static constexpr double priceOfAccuracy = 5e-4;

/// With the scales, weights then stay under 8.5 bits on average.
static constexpr double maxWeightGrowth = 0.04;

double quantizer::getTolerableNoise(const Inventory &inventory) {
  return inventory.getWork() <= maxSmallWork ? smallNetworkNoise
                                             : tolerableNoise;
}

/// Whether a network is so small that narrow activations would save only a few
/// bytes, which is not worth their range. A classifier's decisions need little.
static bool isTinyRegression(const Inventory &inventory) {
  return inventory.getWork() <= maxTinyWork &&
         !all_of(inventory.getOutputRoles(), [](const OutputRole &role) {
           return role.row == OutputRole::Row::Distribution;
         });
}

bool quantizer::keepsActivationsWide(const Inventory &inventory,
                                     const Request &request, bool hasSamples) {
  return request.activations.kind == FormatRequest::Kind::Automatic &&
         (!hasSamples ||
          (inventory.isDecoder() && !request.core && !request.budget.maxRam) ||
          (isTinyRegression(inventory) && !request.core &&
           !request.budget.limitsAccuracy() && !request.budget.limitsSize()));
}

/// Whether calibration may well have seen little of an activation's range.
static bool needsHeadroom(const WidthProblem &problem,
                          const StoredTensor &tensor) {
  const UseAnalysis &uses = problem.inventory.getUses();
  const Facts facts = uses.getFacts(tensor.value);
  // An outlier sets no scale, but it may be real.
  return facts.growth == Growth::Steep ||
         (facts.hasProbabilities && uses.reachesOutput(tensor.value)) ||
         any_of(problem.outliers, [&](const auto &entry) {
           return is_contained(entry.second.tensors, tensor.name);
         });
}

/// The least width that a tensor gets, whatever its sensitivity.
static unsigned chooseFloor(const WidthProblem &problem, size_t place) {
  const StoredTensor &tensor = problem.inventory.getTensors()[place];
  const UseAnalysis &uses = problem.inventory.getUses();
  Planner &planner = problem.planner;
  const bool isWeight = tensor.kind == TensorKind::Weight;
  if (isTinyRegression(problem.inventory) && planner.holdsWidth(wideWidth) &&
      (isWeight ? nn::countElements(tensor.value) <= maxTinyWeight
                : uses.getFacts(tensor.value).isRaw))
    return floatWidth;
  auto isTooCoarse = [&] {
    return planner.getBulkSqnr(place, narrowWidth).value_or(minBulkSqnr) <
           minBulkSqnr;
  };
  const bool isSmall = problem.inventory.getWork() <= maxSmallWork;
  const unsigned least =
      isSmall && uses.needsFineLayers() ? wideWidth : narrowWidth;
  if (!planner.isObserved(place))
    return std::max(uses.getUncalibratedWidth(tensor.value),
                    isWeight && isTooCoarse() ? wideWidth : least);
  if (isWeight)
    return least;
  // A decoder's time goes to its weights, and its activations are few.
  return problem.inventory.isDecoder() || isTinyRegression(problem.inventory) ||
                 (isSmall && uses.measuresDistance()) ||
                 needsHeadroom(problem, tensor) || isTooCoarse()
             ? wideWidth
             : least;
}

Widths quantizer::chooseDefaultWidths(const WidthProblem &problem) {
  ArrayRef<StoredTensor> tensors = problem.inventory.getTensors();
  Planner &planner = problem.planner;
  std::vector<std::vector<unsigned>> choices(tensors.size());
  double noise = 0;
  for (auto [place, own] : enumerate(choices)) {
    if (!planner.isFree(place))
      continue;
    const unsigned floor = chooseFloor(problem, place);
    own = floor == narrowWidth && problem.samples != 0
              ? planner.listDefaultWidths(place)
              : planner.limitWidths(place, {floor});
    if (own.front() <= narrowWidth && floor == narrowWidth)
      noise += problem.sensitivity.noises[place];
  }

  const Frontier frontier(problem.inventory, planner,
                          problem.sensitivity.noises, choices);
  Widths widths = frontier.walk(0, {});
  auto spareBytes = static_cast<int64_t>(
      maxWeightGrowth *
      static_cast<double>(frontier.measure(widths).weightBytes));
  const double tolerable =
      getTolerableNoise(problem.inventory) / problem.sensitivity.overlap;
  // Below the tolerable noise, a step is judged by plain SQNR. Otherwise an
  // output with a large mean would have all its tensors widened.
  const double plainShare = problem.sensitivity.plainShare;
  const double price = problem.prefersAccuracy ? priceOfAccuracy : usualPrice;
  for (const Frontier::Step &step : frontier.getSteps()) {
    if (noise <= tolerable && (noise * plainShare <= negligibleNoise ||
                               step.gain * plainShare < price * step.cost))
      break;
    const StoredTensor &tensor = tensors[step.tensor];
    if (widths[step.tensor] != step.from)
      continue;
    if (tensor.kind == TensorKind::Weight) {
      // Only a weight that is intolerable by itself may pass the limit.
      const int64_t more =
          nn::countElements(tensor.value) * (step.to - step.from) / 8;
      if (more > spareBytes &&
          step.gain < tolerableNoise / problem.sensitivity.overlap) {
        noise -= step.gain;
        continue;
      }
      spareBytes -= more;
    }
    widths[step.tensor] = step.to;
    noise -= step.gain;
  }
  return widths;
}
