//===- FitWeight.cpp - Fits an assignment to a constant -------------------===//

#include "quantizer/FitWeight.h"
#include "quantizer/RoundingError.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

/// A table of errors is indexed by a magnitude's exponent and nine bits of its
/// mantissa: 16 entries for each step of the finest 8-bit format.
static constexpr int tableShift = 14;
static constexpr uint32_t tableSize = 1U << (31 - tableShift);

/// How many of a channel's values, besides outliers, the scale search reads.
static constexpr int64_t maxSamples = 4096;
/// How many channels vote on es.
static constexpr int64_t maxVoters = 32;

namespace {

/// The non-zero magnitudes of one channel, thinned out if they are many.
class Channel {
public:
  explicit Channel(ArrayRef<float> magnitudes);

  ScaleFit fit(ArrayRef<float> errorTable) const;

  /// Adds the best scale, and the error under it, to `result`.
  void appendTo(Fit &result, ArrayRef<float> errorTable) const;

private:
  double sumBulkErrors(ArrayRef<float> errorTable, float scale) const;

  std::vector<float> samples;
  std::vector<float> outliers;
  /// How many values each sample stands for.
  int64_t thinning = 1;
  double signal = 0;
  double bulkSignal = 0;
  double rms = 0;
  float peak = 0;
};

} // namespace

Channel::Channel(ArrayRef<float> magnitudes) {
  if (magnitudes.empty())
    return;
  for (float magnitude : magnitudes) {
    signal += static_cast<double>(magnitude) * magnitude;
    peak = std::max(peak, magnitude);
  }
  rms = std::sqrt(signal / static_cast<double>(magnitudes.size()));
  thinning = divideCeilSigned(std::ssize(magnitudes), maxSamples);
  samples.reserve(magnitudes.size() / thinning);
  // A golden-ratio sequence cannot fall in step with a filter's taps.
  constexpr uint32_t goldenRatio = 0x9E3779B9;
  const auto limit = static_cast<uint32_t>(UINT32_MAX / thinning);
  uint32_t phase = 0;
  for (float magnitude : magnitudes) {
    if (magnitude > outlierRatio * rms) {
      outliers.push_back(magnitude);
      continue;
    }
    bulkSignal += static_cast<double>(magnitude) * magnitude;
    if (phase <= limit)
      samples.push_back(magnitude);
    phase += goldenRatio;
  }
}

static double sumErrors(ArrayRef<float> magnitudes, ArrayRef<float> errorTable,
                        float scale) {
  const float reciprocal = 1 / scale;
  auto lookUp = [&](size_t i) {
    auto bits = std::bit_cast<uint32_t>(magnitudes[i] * reciprocal);
    return errorTable[bits >> tableShift];
  };
  double sum = 0;
  size_t i = 0;
  for (; i + 4 <= magnitudes.size(); i += 4)
    sum += (lookUp(i) + lookUp(i + 1)) + (lookUp(i + 2) + lookUp(i + 3));
  for (; i < magnitudes.size(); ++i)
    sum += lookUp(i);
  return sum;
}

double Channel::sumBulkErrors(ArrayRef<float> errorTable, float scale) const {
  return sumErrors(samples, errorTable, scale) * static_cast<double>(thinning);
}

ScaleFit Channel::fit(ArrayRef<float> errorTable) const {
  if (peak == 0)
    return {.scale = 1, .noise = 0};
  // The fewer the values, the more a lucky scale gains and the less it costs.
  int stride = std::clamp(static_cast<int>(samples.size() / 64), 1, 8);
  return searchScale(rms, peak, stride, [&](float scale) {
    return sumBulkErrors(errorTable, scale) +
           sumErrors(outliers, errorTable, scale);
  });
}

void Channel::appendTo(Fit &result, ArrayRef<float> errorTable) const {
  auto [scale, noise] = fit(errorTable);
  result.assignment.scales.push_back(scale);
  result.all.signal += signal;
  result.all.noise += noise;
  result.bulk.signal += bulkSignal;
  result.bulk.noise += sumBulkErrors(errorTable, scale) * scale * scale;
}

ArrayRef<float> WeightFitter::getErrorTable(PositFormat format, bool flush) {
  std::vector<float> &table =
      errorTables[{format.width, format.es, format.rounding, flush}];
  if (!table.empty())
    return table;
  constexpr double huge = 0x1p100;
  table.resize(tableSize, huge);
  for (uint32_t index = 0; index < tableSize; ++index) {
    double low = std::bit_cast<float>(index << tableShift);
    double high = std::bit_cast<float>((index + 1) << tableShift);
    if (!std::isfinite(high))
      break;
    double error =
        predictSquaredError(format, flush, (low + high) / 2, high - low);
    // Subnormal entries would slow the sums down.
    table[index] = static_cast<float>(std::clamp(error, 1 / huge, huge));
  }
  return table;
}

Fit WeightFitter::fit(ArrayRef<float> values, ArrayRef<int64_t> shape,
                      std::optional<int64_t> channelAxis,
                      const SearchSpace &space) {
  int64_t channels = channelAxis ? shape[*channelAxis] : 1;
  int64_t run = channelAxis ? product_of(shape.drop_front(*channelAxis + 1))
                            : std::ssize(values);
  auto readChannel = [&](int64_t channel) {
    std::vector<float> magnitudes;
    magnitudes.reserve(values.size() / channels);
    for (int64_t begin = channel * run; begin < std::ssize(values);
         begin += channels * run)
      for (float value : values.slice(begin, run))
        if (value != 0)
          magnitudes.push_back(std::abs(value));
    return Channel(magnitudes);
  };

  std::vector<Channel> voters;
  int64_t spacing = divideCeilSigned(channels, maxVoters);
  for (int64_t channel = 0; channel < channels; channel += spacing)
    voters.push_back(readChannel(channel));
  PositFormat format = chooseFormat(space, [&](PositFormat candidate) {
    ArrayRef<float> table = getErrorTable(candidate, space.flush);
    double noise = 0;
    for (const Channel &voter : voters)
      noise += voter.fit(table).noise;
    return noise;
  });

  Fit result{{.format = format, .scales = {}, .flush = space.flush}};
  ArrayRef<float> table = getErrorTable(format, space.flush);
  for (int64_t channel = 0; channel < channels; ++channel)
    readChannel(channel).appendTo(result, table);
  if (channelAxis && channels > 1) {
    result.assignment.scaleShape.assign(shape.size(), 1);
    result.assignment.scaleShape[*channelAxis] = channels;
  }
  return result;
}
