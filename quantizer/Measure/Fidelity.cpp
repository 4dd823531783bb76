//===- Fidelity.cpp - Sums an output's spread and its errors --------------===//

#include "quantizer/Measure/Fidelity.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <cmath>
#include <numeric>

using namespace llvm;
using namespace pq::quantizer;

using Row = OutputRole::Row;

/// Below this a probability no longer matters, nor a logit this far behind.
static constexpr double leastProbability = 1e-12;
static constexpr double leastLogit = -25;
/// The likeliest classes, whose errors count.
static constexpr size_t maxLeaders = 3;

void OutputSpread::Channel::operator+=(const Channel &other) {
  squares += other.squares;
  deviations += other.deviations;
  zeros += other.zeros;
  improper += other.improper;
  doubt += other.doubt;
}

void OutputNoise::Channel::operator+=(const Channel &other) {
  noise += other.noise;
  margins += other.margins;
  changedMargins += other.changedMargins;
}

OutputSpread::OutputSpread(ArrayRef<int64_t> shape, OutputRole role,
                           bool isFloat)
    : role(role), isFloat(isFloat), elements(product_of(shape)) {
  for (auto [position, size] : enumerate(shape))
    if (size > 1)
      axes.push_back({static_cast<int64_t>(position), size,
                      product_of(shape.drop_front(position + 1)),
                      std::vector<Channel>(size)});
  if (axes.empty())
    axes.push_back({-1, 1, 1, {Channel()}});
  // A language model's logits are many, and are not judged by their spread.
  varies = role.row == Row::Tokens;
  means.resize(varies ? 0 : elements);
}

int64_t OutputSpread::countStarts(int64_t first, ArrayRef<double> block) const {
  return divideCeilSigned(first + std::ssize(block), elements) -
         divideCeilSigned(first, elements);
}

void OutputSpread::add(int64_t first, ArrayRef<double> reference) {
  if (means.empty())
    samples += countStarts(first, reference);
  for (; !reference.empty() && !means.empty(); first += getRowLength()) {
    first %= elements;
    samples += first == 0 ? 1 : 0;
    const double share = 1 / static_cast<double>(samples);
    Channel row;
    for (auto [value, mean, channel] :
         zip(reference, MutableArrayRef(means).drop_front(first),
             axes.back().channels)) {
      if (!std::isfinite(value))
        continue;
      // Welford's update, which a large mean does not swamp.
      const double step = value - mean;
      mean += step * share;
      const bool isProper = value >= 0 && value <= 1;
      const Channel own{value * value, step * (value - mean),
                        value == 0 ? 1.0 : 0, isProper ? 0 : 1.0,
                        isProper ? std::min(value, 1 - value) : 0};
      channel += own;
      row += own;
    }
    varies |= row.deviations > 0;
    for (Axis &axis : drop_end(axes))
      axis.channels[first / axis.stride % axis.size] += row;
    reference = reference.drop_front(getRowLength());
  }
}

OutputNoise::OutputNoise(const OutputSpread &spread) {
  if (spread.isFloat && spread.role.row != Row::Tokens)
    for (const OutputSpread::Axis &axis : spread.axes)
      axes.emplace_back(axis.size);
}

static double findVariance(ArrayRef<double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = sum_of(values) / count;
  double squares = 0;
  for (const double value : values)
    squares += (value - mean) * (value - mean);
  return squares / std::max(count - 1, 1.0);
}

/// The logits of the likeliest classes show the error of confident samples too.
void OutputNoise::addDistribution(ArrayRef<double> reference,
                                  ArrayRef<double> values) {
  if (!std::isfinite(sum_of(reference)))
    return;
  auto getLogit = [](double probability) {
    return std::log(std::max(probability, leastProbability));
  };
  std::vector<size_t> classes(reference.size());
  std::iota(classes.begin(), classes.end(), 0);
  const auto leaders =
      MutableArrayRef(classes).take_front(std::min(classes.size(), maxLeaders));
  std::partial_sort(classes.data(), leaders.end(),
                    classes.data() + classes.size(),
                    [&](size_t left, size_t right) {
                      return reference[left] > reference[right];
                    });
  ++rows;
  logitVariance += findVariance(map_to_vector(reference, getLogit));
  logitNoise += findVariance(map_to_vector(leaders, [&](size_t index) {
    return getLogit(values[index]) - getLogit(reference[index]);
  }));
  const double top = reference[leaders[0]];
  choices.margins += top - reference[leaders[1]];
  choices.changedMargins +=
      top - reference[max_element(values) - values.begin()];
}

void OutputNoise::addLogits(ArrayRef<double> reference,
                            ArrayRef<double> values) {
  const double referenceTop = *max_element(reference);
  const double top = *max_element(values);
  double referenceSum = 0;
  double sum = 0;
  double gaps = 0;
  double count = 0;
  double total = 0;
  double squares = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double expected = reference[i] - referenceTop;
    const double value = values[i] - top;
    if (!(value < leastLogit))
      sum += std::exp(value);
    if (expected < leastLogit)
      continue;
    const double weight = std::exp(expected);
    referenceSum += weight;
    gaps += weight * (expected - value);
    ++count;
    total += expected;
    squares += expected * expected;
  }
  if (std::isnan(referenceSum))
    return;
  ++rows;
  const double own = (gaps / referenceSum) + std::log(sum / referenceSum);
  divergence += std::isnan(own) ? INFINITY : std::max(own, 0.0);
  logitVariance += (squares / count) - std::pow(total / count, 2);
}

static double getSquaredError(double expected, double value) {
  if (expected == value || std::isnan(expected))
    return 0;
  const double error = value - expected;
  return std::isnan(error) ? INFINITY : error * error;
}

void OutputNoise::add(const OutputSpread &spread, int64_t first,
                      ArrayRef<double> reference, ArrayRef<double> values) {
  samples += spread.countStarts(first, reference);
  if (!spread.isFloat) {
    for (auto [expected, value] : zip_equal(reference, values))
      unequal += expected == value ? 0 : 1;
    return;
  }
  const int64_t length = spread.getRowLength();
  for (int64_t start = 0; start < std::ssize(values); start += length) {
    ArrayRef<double> exact = reference.slice(start, length);
    ArrayRef<double> actual = values.slice(start, length);
    if (spread.role.row == Row::Tokens) {
      addLogits(exact, actual);
      continue;
    }
    if (spread.role.row == Row::Distribution)
      addDistribution(exact, actual);
    Channel row;
    for (auto [expected, value, channel] : zip(exact, actual, axes.back())) {
      const double margin = std::abs((2 * expected) - 1);
      const Channel own{getSquaredError(expected, value),
                        expected > 0.5 ? margin : 0,
                        (expected - 0.5) * (value - 0.5) < 0 ? margin : 0};
      channel += own;
      row += own;
    }
    for (auto [axis, channels] : zip(drop_end(spread.axes), axes))
      channels[(first + start) / axis.stride % axis.size] += row;
  }
}

void OutputNoise::addIndependent(const OutputNoise &other) {
  for (auto [own, others] : zip_equal(axes, other.axes))
    for (auto [channel, added] : zip_equal(own, others))
      channel.noise += added.noise;
  unequal += other.unequal;
  logitNoise += other.logitNoise;
  divergence += other.divergence;
}
