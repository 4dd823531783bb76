//===- Probes.cpp - Calibration samples, made louder and quieter ----------===//

#include "driver/Planning/LibraryChecker.h"

#include "data/Elements.h"

#include "llvm/ADT/DenseSet.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::driver;

/// Input made from three channels of bytes has at most this many distinct
/// values, however it is normalized. They must recur this often, on average, to
/// tell.
static constexpr size_t maxLevels = 768;
static constexpr size_t minRecurrences = 16;

static constexpr int64_t minPictureSide = 32;

/// A mean counts if it is this many standard errors from zero.
static constexpr double minMeanErrors = 4;

static bool hasPictureShape(ArrayRef<int64_t> shape) {
  return count_if(shape, [](int64_t size) { return size >= minPictureSide; }) ==
         2;
}

/// Whether the values span a range to which pixels are scaled, and never leave
/// it.
static bool fillsPixelRange(ArrayRef<std::vector<double>> samples) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (ArrayRef<double> values : samples)
    for (const double value : values) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
  constexpr std::array<std::pair<double, double>, 3> ranges = {
      {{0, 1}, {-1, 1}, {0, 255}}};
  return any_of(ranges, [&](const auto &range) {
    return low >= range.first && high <= range.second &&
           high - low >= 0.9 * (range.second - range.first);
  });
}

static bool hasFewLevels(ArrayRef<std::vector<double>> samples) {
  DenseSet<uint32_t> levels;
  for (ArrayRef<double> values : samples)
    for (const double value : values) {
      levels.insert(std::bit_cast<uint32_t>(static_cast<float>(value)) >> 1);
      if (levels.size() > maxLevels)
        return false;
    }
  return levels.size() * minRecurrences <= samples.size() * samples[0].size();
}

/// Returns whether it changed anything.
static bool scaleElement(ArrayRef<double *> places, quantizer::Probe probe) {
  if (places.empty())
    return false;
  auto values = make_pointee_range(places);
  const auto count = static_cast<double>(places.size());
  double mean = 0;
  for (const double value : values)
    mean += value / count;
  if (!std::isfinite(mean) ||
      all_of(values, [](double value) { return value == std::floor(value); }))
    return false;
  double variance = 0;
  for (const double value : values)
    variance += (value - mean) * (value - mean) / count;
  const bool isPositive = *min_element(values) >= 0;
  if (std::abs(mean) < minMeanErrors * std::sqrt(variance / count))
    mean = 0;
  for (double &value : values) {
    const double scaled = mean + (probe.gain * (value - mean)) +
                          (probe.drift * std::sqrt(variance));
    value = isPositive && probe.gain > 1 ? std::max(scaled, value / probe.gain)
                                         : scaled;
  }
  return variance > 0;
}

std::vector<eval::Sample> driver::applyProbe(quantizer::Probe probe,
                                             ArrayRef<eval::Sample> samples,
                                             const Signature &signature) {
  std::vector<eval::Sample> changed;
  for (auto [input, spec] : enumerate(signature.inputs)) {
    if (getInfo(spec.type).kind != DataTypeInfo::Kind::Float ||
        (hasPictureShape(spec.shape) && is_contained(spec.shape, 3)))
      continue;
    std::vector<std::vector<double>> values;
    for (const eval::Sample &sample : samples)
      values.push_back(eval::toDoubles(spec.type, sample.inputs[input]));
    if (hasFewLevels(values) ||
        (hasPictureShape(spec.shape) && fillsPixelRange(values)))
      continue;
    bool hasChanged = false;
    // Each position along the axes that vary counts as a sample.
    std::vector<double *> all;
    for (auto [sample, own] : zip_equal(samples, values)) {
      const std::vector<int64_t> order = spec.orderByPosition(sample.sizes);
      for (const size_t place : seq(own.size()))
        all.push_back(&own[order.empty() ? place : order[place]]);
    }
    const size_t elements = spec.atOnePosition().getNumElements();
    for (const size_t element : seq(elements)) {
      std::vector<double *> places;
      for (size_t place = element; place < all.size(); place += elements)
        places.push_back(all[place]);
      hasChanged |= scaleElement(places, probe);
    }
    if (!hasChanged)
      continue;
    if (changed.empty())
      changed = samples.vec();
    for (auto [sample, own] : zip_equal(changed, values))
      if (errorToBool(
              eval::convertElements(DataType::Float64,
                                    {reinterpret_cast<const char *>(own.data()),
                                     own.size() * sizeof(double)},
                                    spec.type, sample.inputs[input])))
        return {};
  }
  return changed;
}
