//===- Outliers.cpp - Finds the samples that would set the scales ---------===//

#include "quantizer/Measure/Outliers.h"

#include "dialect/NN/IR/Signature.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

/// Among fewer samples than this, none can be called the odd one.
static constexpr int64_t minSamples = 5;
/// At most one in this many is an outlier, and at most so many in all.
static constexpr int64_t samplesPerOutlier = 20;
static constexpr int64_t mostOutliers = 64;

/// An outlier has this many times the energy of the largest ordinary sample,
/// and this share of the energy of them all.
static constexpr double minGap = 25;
static constexpr double minShare = 0.25;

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

Outliers OutlierScreen::finish() const {
  Outliers outliers;
  for (const Energies &own : energies) {
    if (own.largest.size() <= maxOutliers || own.rest == 0)
      continue;
    const double ordinary = own.largest.back().first;
    const double total = own.rest + ordinary;
    const auto count = static_cast<double>(samples - maxOutliers);
    for (auto [energy, sample] : own.largest)
      if (energy > minGap * ordinary && energy > minShare * total &&
          (outliers.size() < maxOutliers || outliers.contains(sample)))
        outliers
            .try_emplace(sample, Outlier{{}, std::sqrt(energy * count / total)})
            .first->second.tensors.push_back(own.name);
  }
  return outliers;
}
