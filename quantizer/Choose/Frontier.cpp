//===- Frontier.cpp - Widths, in the order that they pay ------------------===//

#include "quantizer/Choose/Frontier.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

Frontier::Frontier(const Inventory &inventory, Planner &planner,
                   ArrayRef<double> noises,
                   ArrayRef<std::vector<unsigned>> choices)
    : inventory(inventory), planner(planner), costs(inventory, planner),
      narrowest(noises.size()) {
  findLifetimes();

  for (auto [tensor, widths] : llvm::enumerate(choices)) {
    if (!planner.isFree(tensor))
      continue;
    narrowest[tensor] = widths.front();
    if (widths.size() == 1)
      continue;
    // The outputs' noise is taken to follow the tensor's own.
    std::vector<unsigned> asked = widths;
    asked.push_back(narrowWidth);
    std::vector<double> own = planner.estimateNoise(tensor, asked);
    const double gain = own.back() > 0 ? noises[tensor] / own.back() : 1;
    for (double &noise : own)
      noise *= gain;
    addSteps(tensor, widths, own);
  }
  llvm::sort(steps, [](const Step &left, const Step &right) {
    return std::tuple(-left.gain / left.cost, left.tensor, left.from) <
           std::tuple(-right.gain / right.cost, right.tensor, right.from);
  });
}

void Frontier::findLifetimes() {
  lifetimes.resize(narrowest.size());
  for (auto [time, op] : llvm::enumerate(inventory.getKernels())) {
    nn::KernelOp kernel = op;
    if (std::optional<size_t> result = inventory.find(kernel))
      lifetimes[*result] = {time, time};
    for (Value input : kernel.getInputs())
      if (std::optional<size_t> operand = inventory.find(input))
        lifetimes[*operand].last = time;
  }
}

/// Follows the lower convex hull, so that a tensor's steps pay less and less.
void Frontier::addSteps(size_t tensor, ArrayRef<unsigned> widths,
                        ArrayRef<double> noises) {
  for (size_t from = 0; from + 1 < widths.size();) {
    Step best{tensor, widths[from], 0, 0, 1};
    size_t next = widths.size();
    for (size_t to = from + 1; to < widths.size(); ++to) {
      const Step step{tensor, widths[from], widths[to],
                      noises[from] - noises[to],
                      costs.getCost(tensor, widths[from], widths[to])};
      if (step.gain / step.cost > best.gain / best.cost) {
        best = step;
        next = to;
      }
    }
    if (next != widths.size())
      steps.push_back(best);
    from = next;
  }
}

int64_t Frontier::getBytes(size_t tensor, unsigned width) const {
  const StoredTensor &stored = inventory.getTensors()[tensor];
  if (stored.kind == TensorKind::Activation)
    width = PositFormat{width, 0}.storageWidth();
  return nn::countElements(stored.value) * width / 8;
}

std::vector<int64_t> Frontier::getLiveBytes(const Widths &widths) const {
  std::vector<int64_t> live(inventory.getKernels().size() + 1);
  for (auto [place, tensor] : llvm::enumerate(inventory.getTensors())) {
    if (tensor.kind != TensorKind::Activation)
      continue;
    const int64_t bytes = getBytes(place, planner.getWidth(place, widths));
    live[lifetimes[place].first] += bytes;
    live[lifetimes[place].last + 1] -= bytes;
  }
  std::partial_sum(live.begin(), live.end(), live.begin());
  return live;
}

Allowance Frontier::measure(const Widths &widths) const {
  Allowance taken{0, *llvm::max_element(getLiveBytes(widths))};
  for (auto [place, tensor] : llvm::enumerate(inventory.getTensors()))
    if (tensor.kind == TensorKind::Weight)
      taken.weightBytes += getBytes(place, planner.getWidth(place, widths));
  return taken;
}

Widths Frontier::walk(size_t count, const Allowance &allowance) const {
  Widths widths = narrowest;
  int64_t weightBytes = measure(widths).weightBytes;
  for (const Step &step : ArrayRef(steps).take_front(count)) {
    if (widths[step.tensor] != step.from)
      continue;
    widths[step.tensor] = step.to;
    bool fits = true;
    if (inventory.getTensors()[step.tensor].kind == TensorKind::Weight) {
      const int64_t more =
          getBytes(step.tensor, step.to) - getBytes(step.tensor, step.from);
      fits = weightBytes + more <= allowance.weightBytes;
      weightBytes += fits ? more : 0;
    } else if (allowance.liveBytes != Allowance().liveBytes) {
      fits = measure(widths).liveBytes <= allowance.liveBytes;
    }
    if (!fits)
      widths[step.tensor] = step.from;
  }
  return widths;
}
