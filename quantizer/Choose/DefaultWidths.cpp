//===- DefaultWidths.cpp - The widths where nothing is asked --------------===//

#include "quantizer/Choose/ChooseWidths.h"
#include "quantizer/Choose/Frontier.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

/// A tensor is widened if, outliers aside, it falls short of this when narrow.
static constexpr double minBulkDb = 28;

// These are the outputs' noise, as a share of their signal.

/// Tensors are widened whatever it costs until the noise is this low: 26 dB.
static constexpr double tolerableNoise = 2.5e-3;
/// Nothing is widened once it is this low: 43 dB.
static constexpr double negligibleNoise = 5e-5;
/// In between, this is what it is worth to double the time or the weights.
static constexpr double price = 4e-3;

/// With the scales, weights then stay under 8.5 bits on average.
static constexpr double maxWeightGrowth = 0.04;

Widths quantizer::chooseDefaultWidths(const Evidence &evidence) {
  ArrayRef<StoredTensor> tensors = evidence.inventory.getTensors();
  Planner &planner = evidence.planner;
  const bool hasData = evidence.samples != 0;
  std::vector<std::vector<unsigned>> choices(tensors.size());
  double noise = 0;
  for (auto [place, tensor] : enumerate(tensors)) {
    const bool isWeight = tensor.kind == TensorKind::Weight;
    if (!planner.isFree(place))
      continue;
    const bool isRuined =
        planner.getBulkDb(place, narrowWidth).value_or(minBulkDb) < minBulkDb;
    if (isWeight ? !hasData && isRuined : !hasData || isRuined) {
      choices[place] = {wideWidth};
    } else if (hasData) {
      choices[place] = {narrowWidth, wideWidth};
      noise += evidence.noises[place];
    } else {
      choices[place] = {narrowWidth};
    }
    choices[place] = planner.limitWidths(choices[place]);
  }

  const Frontier frontier(evidence.inventory, planner, evidence.noises,
                          choices);
  Widths widths = frontier.walk(0, {});
  auto spareBytes = static_cast<int64_t>(
      maxWeightGrowth *
      static_cast<double>(frontier.measure(widths).weightBytes));
  for (const Frontier::Step &step : frontier.getSteps()) {
    if (noise <= negligibleNoise ||
        (noise <= tolerableNoise && step.gain < price * step.cost))
      break;
    const StoredTensor &tensor = tensors[step.tensor];
    if (tensor.kind == TensorKind::Weight) {
      // Only a weight that is intolerable by itself may pass the limit.
      const int64_t more =
          nn::countElements(tensor.value) * (step.to - step.from) / 8;
      if (more > spareBytes && step.gain < tolerableNoise) {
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
