//===- Costs.cpp - What a tensor's width costs ----------------------------===//

#include "quantizer/Choose/Costs.h"

#include "dialect/Posit/IR/Counts.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// Rounding an element to int16 keeps its products fast, and costs about as
/// much as this many wide elements.
static constexpr double roundingElements = 3;

/// No step is free, or a plan would fill with those that gain nothing.
static constexpr double leastCost = 1e-3;

Costs::Costs(const Inventory &inventory, const Planner &planner)
    : inventory(inventory), timeShares(inventory.getTensors().size()) {
  for (const StoredTensor &tensor : inventory.getTensors())
    if (tensor.kind == TensorKind::Weight)
      totalWeights += static_cast<double>(nn::countElements(tensor.value));
  const TimeCosts &time = planner.getTimeCosts();
  const auto total = static_cast<double>(inventory.getWork());
  for (auto [place, tensor] : llvm::enumerate(inventory.getTensors())) {
    SmallVector<Operation *> readers = findContractionsOf(tensor.value);
    if (tensor.contraction)
      readers.push_back(tensor.contraction);
    double work = 0;
    if (tensor.kind == TensorKind::Activation)
      work = time.wideElement *
             static_cast<double>(nn::countElements(tensor.value));
    for (Operation *reader : readers) {
      std::optional<size_t> second =
          inventory.find(getOuterValue(reader->getOperand(1)));
      if (!second || isDepthwise(reader) ||
          inventory.getTensors()[*second].kind != TensorKind::Weight)
        continue;
      if (*second != place && time.roundsInputs && planner.roundsInput(*second))
        work += roundingElements * time.wideElement *
                static_cast<double>(nn::countElements(reader->getOperand(0)));
      else
        work += (time.wideProduct - 1) *
                static_cast<double>(countMultiplyAdds(reader));
    }
    timeShares[planner.getLeader(place)] += work / total;
  }
}

double Costs::getCost(size_t tensor, unsigned width) const {
  const StoredTensor &stored = inventory.getTensors()[tensor];
  double cost = 0;
  if (!posit::countsFitInt16({width, 0}))
    cost = (timeShares[tensor] + leastCost) * (width == floatWidth ? 2 : 1);
  if (stored.kind == TensorKind::Weight)
    cost += static_cast<double>(nn::countElements(stored.value) * width) /
            (totalWeights * narrowWidth);
  return cost;
}
