//===- JudgeFidelity.cpp - From an output's sums to its figures -----------===//

#include "quantizer/Measure/Fidelity.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;
using namespace pq::quantizer;

using Row = OutputRole::Row;

/// Up to this many channels are judged one by one. More are grouped by mean
/// square, in bands this wide, with the median in the middle of one.
static constexpr int64_t maxLoneChannels = 16;
static constexpr double groupRatio = 256;
static constexpr int64_t maxLooseChannels = 128;

/// A variance from fewer values than this says too little.
static constexpr int64_t minChannelValues = 8;
static constexpr int64_t minOutputValues = 4;

/// A variance under this share of the mean square is near FP32's own rounding.
static constexpr double leastVariation = 0x1p-34;

/// Probabilities decide if they lie this near to 0 or 1 on average, or if the
/// likeliest class leads by this much. Others, such as a sigmoid that gives a
/// coordinate, are quantities.
static constexpr double maxDoubt = 0.15;
static constexpr double minLead = 0.1;
/// Nothing is decided by a change of a thousandth in a probability.
static constexpr double leastProbabilityVariance = 1e-6;
/// Added to the margins, so that one of very few decisions is not the verdict.
static constexpr double priorMargins = 10;

/// Logits of this variance are at 25 dB when their KL divergence is 0.02, which
/// is 2% of perplexity. A larger variance does not excuse a larger divergence.
static constexpr double maxLogitVariance = 12.6;

/// What a share of unequal integers counts for, so that 1% is near 26 dB.
static constexpr double unequalNoise = 0.2;

static double divide(double noise, double signal) {
  return noise == 0 ? 0 : noise / signal;
}

namespace pq::quantizer {
class FidelityJudge {
public:
  FidelityJudge(const OutputSpread &spread, const OutputNoise &errors)
      : spread(spread), errors(errors) {}

  Fidelity run();

private:
  /// Some channels of one axis.
  struct Group {
    OutputSpread::Channel exact = {};
    OutputNoise::Channel error = {};
    /// In one sample.
    int64_t elements = 0;
    int64_t axis = -1;
    int64_t index = -1;

    void operator+=(const Group &other) {
      exact += other.exact;
      error += other.error;
      elements += other.elements;
    }
  };

  std::vector<Group> listChannels(size_t axis) const;
  int64_t countValues(const Group &group) const {
    return group.elements * std::max<int64_t>(spread.samples - 1, 1);
  }
  double perValue(double sum, const Group &group, int64_t samples) const {
    return sum /
           static_cast<double>(group.elements * std::max<int64_t>(samples, 1));
  }
  double getVariance(const Group &group) const {
    return perValue(group.exact.deviations, group, spread.samples - 1);
  }
  double getNoise(const Group &group) const {
    return perValue(group.error.noise, group, errors.samples);
  }
  bool decides(const Group &channel) const;
  void judgeQuantities(const Group &group);
  void judgeChannels(std::vector<Group> channels);
  double judgeDecisions(const Group &group,
                        const OutputNoise::Channel &choices);
  void judgeFloats();

  const OutputSpread &spread;
  const OutputNoise &errors;
  Fidelity result;
};
} // namespace pq::quantizer

std::vector<FidelityJudge::Group>
FidelityJudge::listChannels(size_t axis) const {
  const OutputSpread::Axis &own = spread.axes[axis];
  std::vector<Group> channels;
  for (auto [index, exact, error] : enumerate(own.channels, errors.axes[axis]))
    channels.push_back({exact, error, spread.elements / own.size, own.position,
                        static_cast<int64_t>(index)});
  return channels;
}

template <typename Group>
static Group pool(ArrayRef<Group> channels) {
  Group all;
  for (const Group &channel : channels)
    all += channel;
  return all;
}

bool FidelityJudge::decides(const Group &channel) const {
  return spread.role.hasProbabilities && channel.exact.improper == 0 &&
         perValue(channel.exact.doubt, channel, spread.samples) < maxDoubt;
}

void FidelityJudge::judgeQuantities(const Group &group) {
  const double size = perValue(group.exact.squares, group, spread.samples);
  const bool varies = countValues(group) >= minOutputValues &&
                      getVariance(group) > leastVariation * size;
  const double noise =
      divide(getNoise(group), varies ? getVariance(group) : size);
  if (!result.quantities || toDecibels(noise) < result.quantities->decibels)
    result.quantities = {toDecibels(noise), varies, group.axis, group.index};
  result.noise = std::max(result.noise, noise);
}

void FidelityJudge::judgeChannels(std::vector<Group> channels) {
  // A long axis that is no layer's outputs counts positions, as of a waveform.
  if (std::ssize(channels) > maxLooseChannels &&
      !(spread.role.row != Row::Other &&
        channels.front().axis == spread.axes.back().position))
    return;
  const bool areFew = std::ssize(channels) <= maxLoneChannels;
  // From a few values, some of many channels look small just by chance.
  if (!areFew && channels.front().elements * spread.samples < minChannelValues)
    return;
  sort(channels, [](const Group &left, const Group &right) {
    return std::tie(right.exact.squares, left.index) <
           std::tie(left.exact.squares, right.index);
  });
  const auto live = count_if(
      channels, [](const Group &channel) { return channel.exact.squares > 0; });
  if (live == 0)
    return;
  const double median = channels[live / 2].exact.squares;
  std::vector<Group> groups;
  double lastBand = 0;
  for (const Group &channel : channels) {
    const double band = std::round(std::log(channel.exact.squares / median) /
                                   std::log(groupRatio));
    // What is mostly zero, as after a ReLU, is rare rather than small.
    const bool hasOwnScale =
        areFew ? channel.exact.squares > 0
               : band < lastBand && perValue(channel.exact.zeros, channel,
                                             spread.samples) < 0.5;
    if (groups.empty() || hasOwnScale) {
      groups.push_back(channel);
      lastBand = band;
    } else {
      groups.back() += channel;
    }
  }
  if (groups.size() > 1)
    for (const Group &group : groups)
      if (countValues(group) >= minChannelValues)
        judgeQuantities(group);
}

/// Returns the noise of the values.
double FidelityJudge::judgeDecisions(const Group &group,
                                     const OutputNoise::Channel &choices) {
  const double variance =
      spread.varies && countValues(group) >= minChannelValues
          ? getVariance(group)
          : perValue(group.exact.squares, group, spread.samples);
  const double noise =
      getNoise(group) / std::max(variance, leastProbabilityVariance);
  result.decisions = {choices.changedMargins / (choices.margins + priorMargins),
                      toDecibels(noise)};
  return noise;
}

void FidelityJudge::judgeFloats() {
  if (spread.role.row == Row::Distribution) {
    const auto all = pool<Group>(listChannels(0));
    if (errors.choices.margins < minLead * static_cast<double>(errors.rows))
      return judgeQuantities(all);
    judgeDecisions(all, errors.choices);
    result.noise = divide(errors.logitNoise, errors.logitVariance);
    return;
  }

  // A model does not say where its channels are, so each axis is tried. That
  // which sets most probabilities apart from quantities is theirs.
  std::vector<std::vector<Group>> quantities;
  Group probabilities;
  size_t splitAxis = 0;
  for (const size_t axis : seq(spread.axes.size())) {
    Group decisive;
    quantities.emplace_back();
    for (const Group &channel : listChannels(axis)) {
      if (decides(channel))
        decisive += channel;
      else
        quantities.back().push_back(channel);
    }
    if (decisive.elements > probabilities.elements) {
      probabilities = decisive;
      splitAxis = axis;
    }
  }
  if (probabilities.elements != 0) {
    result.noise = judgeDecisions(probabilities, probabilities.error);
    quantities = {quantities[splitAxis]};
  }
  if (!quantities.front().empty())
    judgeQuantities(pool<Group>(quantities.front()));
  for (std::vector<Group> &channels : quantities)
    judgeChannels(std::move(channels));
}

Fidelity FidelityJudge::run() {
  result.varies = spread.varies;
  if (errors.samples == 0 || spread.samples == 0)
    return result;
  if (!spread.isFloat) {
    const double unequal =
        static_cast<double>(errors.unequal) /
        static_cast<double>(errors.samples * spread.elements);
    result.equal = 1 - unequal;
    result.noise = unequalNoise * unequal;
  } else if (spread.role.row != Row::Tokens) {
    judgeFloats();
  } else if (errors.rows != 0) {
    const auto rows = static_cast<double>(errors.rows);
    result.divergence = errors.divergence / rows;
    result.noise =
        divide(2 * *result.divergence,
               std::min(errors.logitVariance / rows, maxLogitVariance));
  }
  if (std::isnan(result.noise))
    result.noise = INFINITY;
  result.plainNoise = result.noise;
  if (!errors.axes.empty() && spread.role.row != Row::Distribution) {
    const auto all = pool<Group>(listChannels(0));
    result.plainNoise =
        divide(getNoise(all), perValue(all.exact.squares, all, spread.samples));
  }
  return result;
}

Fidelity OutputNoise::judge(const OutputSpread &spread) const {
  return FidelityJudge(spread, *this).run();
}
