//===- RowShifts.cpp - Evens out the input channels of a weight -----------===//

#include "quantizer/Measure/Equalization.h"

#include "quantizer/Analysis/ChannelSources.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// A channel is small if the largest is this many times its size. One such
/// counts where the input has units of its own. In a hidden layer it is more
/// likely unimportant, so there a quarter must be small.
static constexpr double rawRatio = 16;
static constexpr double hiddenRatio = 64;

static std::vector<double> findRowNorms(const StoredTensor &weight) {
  ArrayRef<int64_t> shape = nn::getShape(weight.value);
  const int64_t axis = nn::getInputChannelAxis(weight.contraction);
  const int64_t run = llvm::product_of(shape.drop_front(axis + 1));
  std::vector<float> splat;
  ArrayRef<float> values = getWeightValues(weight.value, splat);
  std::vector<double> norms(shape[axis]);
  for (const float *value = values.begin(); value != values.end();)
    for (double &norm : norms)
      for (int64_t i = 0; i < run; ++i, ++value)
        norm += double{*value} * *value;
  for (double &norm : norms)
    norm = std::sqrt(norm);
  return norms;
}

static std::vector<int> findRowShifts(const Inventory &inventory,
                                      const StoredTensor &weight) {
  auto conv = dyn_cast_if_present<nn::ConvOp>(weight.contraction);
  if (!weight.contraction || weight.isTied || (conv && conv.getGroups() > 1) ||
      !isa<nn::KernelOp>(weight.contraction->getParentOp()))
    return {};
  const std::vector<double> norms = findRowNorms(weight);
  std::vector<double> sorted = norms;
  llvm::erase(sorted, 0);
  if (sorted.empty() || !std::isfinite(llvm::sum_of(sorted)))
    return {};
  llvm::sort(sorted);
  const bool isRaw =
      inventory.getUses().getFacts(weight.contraction->getOperand(0)).isRaw;
  if (sorted.back() < (isRaw ? rawRatio * sorted.front()
                             : hiddenRatio * sorted[sorted.size() / 4]))
    return {};

  const double middle = sorted[sorted.size() / 2];
  std::vector<int> shifts;
  shifts.reserve(norms.size());
  for (const double norm : norms)
    shifts.push_back(norm == 0 ? 0
                               : static_cast<int>(std::clamp<double>(
                                     std::round(std::log2(norm / middle)),
                                     -maxShift, maxShift)));
  return shifts;
}

/// Whether `sources` are all the channels of one tensor, which has one reader.
static bool areOwnChannels(ArrayRef<ChannelSource> sources) {
  Value tensor = sources.front().tensor;
  return tensor && tensor.hasOneUse() &&
         findContractionsOf(tensor).size() == 1 &&
         nn::getShape(tensor).back() == std::ssize(sources) &&
         llvm::all_of(llvm::enumerate(sources), [&](const auto &entry) {
           return entry.value() ==
                  ChannelSource{tensor, static_cast<int64_t>(entry.index())};
         });
}

void quantizer::addRowShifts(const Inventory &inventory,
                             MutableArrayRef<Equalization> equalizations,
                             bool mayShiftActivations) {
  for (auto [weight, own] : llvm::zip(inventory.getTensors(), equalizations)) {
    std::vector<int> shifts = own.shifts.empty()
                                  ? findRowShifts(inventory, weight)
                                  : std::vector<int>();
    if (shifts.empty())
      continue;
    const Value operand = weight.contraction->getOperand(0);
    const std::vector<ChannelSource> sources = findChannelSources(operand);
    const bool isStored =
        llvm::any_of(sources, [&](const ChannelSource &source) {
          return inventory.find(source.tensor).has_value();
        });
    if (isStored && !mayShiftActivations)
      continue;
    if (isStored && areOwnChannels(sources)) {
      Equalization &input =
          equalizations[*inventory.find(sources.front().tensor)];
      input.channels.clear();
      for (const int shift : shifts) {
        input.shifts.push_back(-shift);
        input.channels.push_back({.factor = std::ldexp(1.0F, shift)});
      }
    } else if (!inventory.getUses().getFacts(operand).isRaw) {
      // Multiplied within the kernel, a hidden layer might be rounded to int16
      // in a unit that one large channel sets.
      continue;
    }
    own.shifts = std::move(shifts);
  }
}
