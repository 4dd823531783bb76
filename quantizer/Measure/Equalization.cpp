//===- Equalization.cpp - Equalizes channels by powers of two -------------===//
//
// A channel's contribution to its readers is its size times their weights. If
// channels differ in that, either the activation's codes or the weights' must
// span the difference. Shifts divide it between the two, and where no weights
// have to take them up, they make all channels one size.
//
//===----------------------------------------------------------------------===//

#include "quantizer/Measure/Equalization.h"

#include "quantizer/Analysis/ChannelSources.h"
#include "quantizer/Measure/Centring.h"
#include "quantizer/Numerics/WeightMatrix.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// The share of the difference that goes to the weights.
static constexpr double weightShare = 0.5;

/// No channel counts for less than this in a histogram, where the mean is 1.
static constexpr double leastWeight = 1e-6;

/// Of the positive values; 0 if there are none.
static double findMedian(std::vector<double> values) {
  llvm::erase_if(values, [](double value) { return !(value > 0); });
  if (values.empty())
    return 0;
  auto middle = values.begin() + (std::ssize(values) / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

namespace {
/// What the readers of an activation make of it.
struct Readers {
  /// The squared error that a unit of squared error in each channel causes, as
  /// a share of a reader's signal, summed over the readers.
  std::vector<double> gains;
  bool hasWeights = false;
  /// Whether dense weights take up the shifts.
  bool sharesShifts = false;
  /// Whether shifts would cost a reader its fast kernel, or its codes.
  bool refusesShifts = false;
  int known = 0;
};

class Equalizer {
public:
  Equalizer(const Inventory &inventory,
            ArrayRef<std::optional<ChannelSizes>> sizes, Shifts kind);

  std::vector<Equalization> run();

private:
  size_t getRoot(size_t tensor) const {
    return inventory.findCodeSource(tensor).value_or(tensor);
  }
  std::optional<size_t> findActivation(Value value) const;
  void findRefusals(size_t tensor);
  std::vector<double> findInputGains(const StoredTensor &weight) const;
  void addWeightReader(size_t weight);
  void addPlainReaders(size_t tensor);
  bool hasFeatures(size_t tensor) const;
  std::vector<int> chooseShifts(size_t tensor) const;
  void equalize(size_t tensor);
  void shiftWeight(size_t weight);

  const Inventory &inventory;
  ArrayRef<StoredTensor> tensors;
  ArrayRef<std::optional<ChannelSizes>> sizes;
  Shifts kind;
  std::vector<Readers> readers;
  /// For each weight, where its contraction's input channels come from.
  std::vector<std::vector<ChannelSource>> sources;
  DenseMap<Operation *, size_t> weightOf;
  std::vector<Equalization> equalizations;
};
} // namespace

static bool isDense(Operation *contraction) {
  auto conv = dyn_cast<nn::ConvOp>(contraction);
  return !conv || conv.getGroups() == 1;
}

Equalizer::Equalizer(const Inventory &inventory,
                     ArrayRef<std::optional<ChannelSizes>> sizes, Shifts kind)
    : inventory(inventory), tensors(inventory.getTensors()), sizes(sizes),
      kind(kind), readers(tensors.size()), sources(tensors.size()),
      equalizations(tensors.size()) {
  for (auto [place, tensor] : llvm::enumerate(tensors)) {
    if (sizes[place])
      readers[place].gains.resize(sizes[place]->countChannels());
    if (!tensor.contraction ||
        !isa<nn::KernelOp>(tensor.contraction->getParentOp()))
      continue;
    // A lookup would see the shifts too.
    if (!tensor.isTied)
      sources[place] = findChannelSources(tensor.contraction->getOperand(0));
    weightOf[tensor.contraction] = place;
  }
}

std::optional<size_t> Equalizer::findActivation(Value value) const {
  std::optional<size_t> place = inventory.find(value);
  return place && sizes[*place] ? place : std::nullopt;
}

void Equalizer::findRefusals(size_t tensor) {
  Readers &root = readers[getRoot(tensor)];
  auto kernel = tensors[tensor].value.getDefiningOp<nn::KernelOp>();
  // Rotations move a key's size among its channels at later positions.
  root.refusesShifts |= kernel.appends() || !hasFixedChannels(kernel);
  if (getRoot(tensor) != tensor)
    root.refusesShifts |= !takesChannelMaxima(kernel);
  for (Operation *contraction : findContractionsOf(kernel)) {
    if (!inventory.find(getOuterValue(contraction->getOperand(1))) ||
        findActivation(getOuterValue(contraction->getOperand(1))))
      continue;
    auto weight = weightOf.find(contraction);
    root.refusesShifts |= weight == weightOf.end() ||
                          sources[weight->second].empty() ||
                          !(isDense(contraction) || isDepthwise(contraction));
  }
}

/// The sum of the squared weights of each input channel, where each output
/// channel counts as it does for its own readers.
std::vector<double>
Equalizer::findInputGains(const StoredTensor &weight) const {
  std::vector<float> splat;
  const WeightMatrix matrix(getWeightValues(weight.value, splat),
                            nn::getShape(weight.value), weight.channelAxis);
  ArrayRef<double> outputGains;
  if (std::optional<size_t> result =
          findActivation(weight.contraction->getParentOp()->getResult(0)))
    outputGains = readers[*result].gains;
  if (std::ssize(outputGains) != matrix.getRows())
    outputGains = {};

  std::vector<double> gains(
      nn::getShape(weight.contraction->getOperand(0)).back());
  const int64_t channels =
      nn::getShape(weight.value)[nn::getInputChannelAxis(weight.contraction)];
  const int64_t taps = matrix.getColumns() / channels;
  const int64_t groupRows = matrix.getRows() / (std::ssize(gains) / channels);
  for (int64_t row = 0; row < matrix.getRows(); ++row) {
    const double gain = outputGains.empty() ? 1 : outputGains[row];
    const float *value = matrix.getRow(row).data();
    for (double &sum :
         MutableArrayRef(gains).slice(row / groupRows * channels, channels))
      for (int64_t tap = 0; tap < taps; ++tap, ++value)
        sum += gain * *value * *value;
  }
  return gains;
}

void Equalizer::addWeightReader(size_t weight) {
  if (sources[weight].empty())
    return;
  const std::vector<double> gains = findInputGains(tensors[weight]);
  double signal = 0;
  for (auto [source, gain] : llvm::zip(sources[weight], gains))
    if (std::optional<size_t> place = findActivation(source.tensor))
      signal += gain * sizes[*place]->getMeanSquare(source.channel);
  if (!std::isnormal(signal))
    return;

  DenseSet<size_t> seen;
  for (auto [source, gain] : llvm::zip(sources[weight], gains)) {
    std::optional<size_t> place = findActivation(source.tensor);
    if (!place)
      continue;
    readers[*place].gains[source.channel] += gain / signal;
    if (!seen.insert(*place).second)
      continue;
    ++readers[*place].known;
    Readers &root = readers[getRoot(*place)];
    root.hasWeights = true;
    root.sharesShifts |= isDense(tensors[weight].contraction);
  }
}

/// A max-pool passes its readers on. Of any other reader with no weights
/// nothing is known, so each channel is taken to matter alike.
void Equalizer::addPlainReaders(size_t tensor) {
  Readers &own = readers[tensor];
  int unknown = -own.known;
  for (Operation *user : tensors[tensor].value.getUsers()) {
    std::optional<size_t> result = findActivation(user->getResult(0));
    if (!result || getRoot(*result) != getRoot(tensor) ||
        readers[*result].gains.size() != own.gains.size()) {
      ++unknown;
      continue;
    }
    for (auto [gain, passed] : llvm::zip(own.gains, readers[*result].gains))
      gain += passed;
  }
  if (unknown <= 0 && llvm::sum_of(own.gains) > 0)
    return;

  const ChannelSizes &seen = *sizes[tensor];
  std::vector<double> squares;
  squares.reserve(seen.countChannels());
  for (int64_t channel = 0; channel < seen.countChannels(); ++channel)
    squares.push_back(seen.getMeanSquare(channel));
  const double floor =
      findMedian(squares) / static_cast<double>(seen.countSamples());
  for (auto [gain, square] : llvm::zip(own.gains, squares))
    gain += floor > 0 ? 1 / (square + floor) / seen.countChannels() : 1;
}

/// Whether the last axis counts features, which keep their sizes from sample to
/// sample as positions do not.
bool Equalizer::hasFeatures(size_t tensor) const {
  auto kernel = tensors[tensor].value.getDefiningOp<nn::KernelOp>();
  if (storesProbabilities(kernel) || inventory.getUses().feedsSoftmax(kernel))
    return false;
  return readers[tensor].hasWeights ||
         llvm::any_of(kernel.getInputs(), [&](Value input) {
           std::optional<size_t> place = inventory.find(input);
           if (place && tensors[*place].contraction)
             return nn::getShape(tensors[*place].contraction->getResult(0))
                        .back() == nn::getShape(kernel).back();
           return input.getDefiningOp<nn::ConstantOp>() &&
                  isFloatTensor(input) &&
                  nn::countElements(input) == nn::getShape(kernel).back() &&
                  nn::getShape(input).back() == nn::getShape(kernel).back();
         });
}

std::vector<int> Equalizer::chooseShifts(size_t tensor) const {
  const Readers &own = readers[tensor];
  const ChannelSizes &seen = *sizes[inventory.findPooledResult(tensor)];
  if (kind == Shifts::None || own.refusesShifts || !hasFeatures(tensor))
    return {};
  std::vector<double> contributions;
  for (auto [channel, gain] : llvm::enumerate(own.gains))
    contributions.push_back(gain * seen.getTypicalSquare(channel));
  // A channel that was quiet in a few samples may not be in the next.
  const double floor =
      findMedian(contributions) / static_cast<double>(seen.countSamples());
  if (!std::isnormal(floor))
    return {};

  std::vector<double> squares;
  for (auto [contribution, gain] : llvm::zip(contributions, own.gains))
    squares.push_back(gain > 0 ? std::pow(contribution + floor,
                                          own.sharesShifts ? weightShare : 1) /
                                     gain
                               : 0);
  const double middle = findMedian(squares);
  std::vector<int> shifts;
  shifts.reserve(squares.size());
  for (double square : squares)
    shifts.push_back(square > 0
                         ? static_cast<int>(std::clamp<double>(
                               std::round(std::log2(square / middle) / 2),
                               -maxShift, maxShift))
                         : 0);
  // Without weights to read them, nothing says which channels matter.
  if (kind == Shifts::Centred && own.hasWeights)
    centreChannels(seen, own.gains, shifts);
  if (llvm::all_equal(shifts))
    shifts.clear();
  return shifts;
}

void Equalizer::equalize(size_t tensor) {
  const size_t root = getRoot(tensor);
  ArrayRef<double> gains = readers[tensor].gains;
  Equalization &own = equalizations[tensor];
  own.shifts =
      root == tensor ? chooseShifts(tensor) : equalizations[root].shifts;
  if (!readers[root].hasWeights && own.shifts.empty())
    return;

  std::vector<double> weights;
  for (auto [channel, gain] : llvm::enumerate(gains))
    weights.push_back(
        std::ldexp(gain, own.shifts.empty() ? 0 : 2 * own.shifts[channel]));
  const double mean =
      llvm::sum_of(weights) / static_cast<double>(weights.size());
  own.channels.resize(weights.size());
  for (auto [channel, entry] : llvm::enumerate(own.channels)) {
    if (!own.shifts.empty())
      entry.factor = std::ldexp(1.0F, -own.shifts[channel]);
    if (std::isnormal(mean))
      entry.weight =
          static_cast<float>(std::max(weights[channel] / mean, leastWeight));
  }
}

void Equalizer::shiftWeight(size_t weight) {
  if (sources[weight].empty() || !isDense(tensors[weight].contraction))
    return;
  std::vector<int> &shifts = equalizations[weight].shifts;
  for (const ChannelSource &source : sources[weight]) {
    std::optional<size_t> place = findActivation(source.tensor);
    shifts.push_back(place && !equalizations[*place].shifts.empty()
                         ? -equalizations[*place].shifts[source.channel]
                         : 0);
  }
  if (llvm::all_of(shifts, [](int shift) { return shift == 0; }))
    shifts.clear();
}

std::vector<Equalization> Equalizer::run() {
  // Backward, so that all readers of a tensor come before it.
  for (nn::KernelOp kernel : llvm::reverse(inventory.getKernels())) {
    if (std::optional<size_t> result = findActivation(kernel)) {
      findRefusals(*result);
      addPlainReaders(*result);
    }
    for (Operation &op : *kernel.getBody())
      if (auto weight = weightOf.find(&op); weight != weightOf.end())
        addWeightReader(weight->second);
  }
  for (size_t tensor = 0; tensor < tensors.size(); ++tensor)
    if (sizes[tensor])
      equalize(tensor);
  for (size_t tensor = 0; tensor < tensors.size(); ++tensor)
    shiftWeight(tensor);
  return std::move(equalizations);
}

std::vector<Equalization>
quantizer::equalizeChannels(const Inventory &inventory,
                            ArrayRef<std::optional<ChannelSizes>> sizes,
                            Shifts kind) {
  return Equalizer(inventory, sizes, kind).run();
}
