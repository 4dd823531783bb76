//===- Outliers.cpp - Finds the samples that would set the scales ---------===//

#include "quantizer/Measure/Outliers.h"

#include "dialect/NN/IR/Signature.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

/// Among fewer samples than this, none can be called the odd one.
static constexpr int64_t minSamples = 3;
/// At most one in this many is an outlier, and at most so many in all.
static constexpr int64_t samplesPerOutlier = 3;
static constexpr int64_t mostOutliers = 256;

/// An outlier has this many times the energy of all but one in so many samples,
/// and this share of the energy of the rest.
static constexpr double minLead = 25;
static constexpr int64_t samplesPerRareOutlier = 20;
static constexpr int64_t minSamplesForLead = 8;
static constexpr double minShare = 0.25;
/// So are all the samples above a gap this wide, though they be more.
static constexpr double minGap = 400;

/// A tensor of fewer values varies that much by chance.
static constexpr int64_t minValues = 4;

OutlierScreen::OutlierScreen(const Inventory &inventory, int64_t samples)
    : samples(samples), maxOutliers(std::clamp<int64_t>(
                            samples / samplesPerOutlier, 1, mostOutliers)) {
  const UseAnalysis &uses = inventory.getUses();
  auto watch = [&](mlir::Value tensor, StringRef name) {
    // A steep tensor is expected to have a long tail, and is given room for it.
    if (samples >= minSamples && isFloatTensor(tensor) &&
        nn::countElements(tensor) >= minValues &&
        uses.getFacts(tensor).growth != Growth::Steep &&
        (!uses.feedsSoftmax(tensor) || uses.getFacts(tensor).isLearned))
      energies.push_back({tensor, name.str()});
  };
  mlir::func::FuncOp network = inventory.getNetwork();
  const Signature signature = nn::getSignature(network);
  for (auto [input, spec] : zip(network.getArguments(), signature.inputs))
    watch(input, spec.name);
  for (const StoredTensor &tensor : inventory.getTensors())
    if (tensor.kind == TensorKind::Activation && !uses.isMask(tensor.value))
      watch(tensor.value, tensor.name);
}

void OutlierScreen::add(int64_t sample, const Frame &frame) {
  for (Energies &own : energies) {
    ArrayRef<float> values = frame.getFloats(own.tensor);
    double energy = 0;
    for (const double value : values)
      energy += value * value;
    // Samples may differ in size.
    energy /= static_cast<double>(values.size());
    if (!std::isfinite(energy))
      continue;
    const std::pair entry(energy, sample);
    own.largest.insert(upper_bound(own.largest, entry, std::greater<>()),
                       entry);
    if (own.largest.size() > maxOutliers + 1) {
      own.rest += own.largest.back().first;
      own.largest.pop_back();
    }
  }
}

size_t OutlierScreen::countOutliers(const Energies &own) const {
  auto getEnergy = [&](size_t rank) { return own.largest[rank].first; };
  for (size_t rank = own.largest.size() - 1; rank > 0; --rank)
    if (getEnergy(rank) > 0 && getEnergy(rank - 1) > minGap * getEnergy(rank))
      return rank;
  const size_t rare = std::min<size_t>(
      std::max<int64_t>(samples / samplesPerRareOutlier, 1), maxOutliers);
  if (samples < minSamplesForLead || getEnergy(rare) == 0)
    return 0;
  const double least =
      std::max(minLead * getEnergy(rare), minShare * own.sumFrom(rare));
  return count_if(own.largest,
                  [&](const auto &entry) { return entry.first > least; });
}

double OutlierScreen::Energies::sumFrom(size_t rank) const {
  return rest + sum_of(make_first_range(drop_begin(largest, rank)));
}

Outliers OutlierScreen::finish() const {
  Outliers outliers;
  for (const Energies &own : energies) {
    if (own.largest.size() <= maxOutliers)
      continue;
    const size_t count = countOutliers(own);
    const double ordinary =
        own.sumFrom(count) / static_cast<double>(samples - count);
    for (auto [energy, sample] : ArrayRef(own.largest).take_front(count))
      if (outliers.size() < maxOutliers || outliers.contains(sample))
        outliers.try_emplace(sample, Outlier{{}, std::sqrt(energy / ordinary)})
            .first->second.tensors.push_back(own.name);
  }
  return outliers;
}
