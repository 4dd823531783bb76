//===- Channels.cpp - The error of each of an output's channels -----------===//

#include "eval/Channels.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

ChannelMeter::ChannelMeter(ArrayRef<int64_t> shape) {
  auto makeAxis = [](int64_t position, int64_t size) {
    return Axis{position, std::vector<double>(size), std::vector<double>(size)};
  };
  last = makeAxis(std::ssize(shape) - 1, shape.empty() ? 1 : shape.back());
  second = makeAxis(1, shape.size() < 3 ? 1 : shape[1]);
  if (shape.size() > 3)
    stride = product_of(shape.drop_front(2).drop_back());
}

void ChannelMeter::add(ArrayRef<double> reference, ArrayRef<double> values) {
  const size_t length = last.signal.size();
  for (size_t first = 0; first < values.size(); first += length) {
    double signal = 0;
    double noise = 0;
    for (size_t i = 0; i < length; ++i) {
      const double expected = reference[first + i];
      const double error = values[first + i] - expected;
      if (!std::isfinite(error))
        continue;
      last.signal[i] += expected * expected;
      last.noise[i] += error * error;
      signal += expected * expected;
      noise += error * error;
    }
    const size_t index = rows++ / stride % second.signal.size();
    second.signal[index] += signal;
    second.noise[index] += noise;
  }
}

/// The logarithm of the arithmetic mean over the geometric one.
static double measureSpread(ArrayRef<double> powers) {
  const auto count = static_cast<double>(powers.size());
  const double mean = sum_of(powers) / count;
  double spread = 0;
  // The floor keeps one dead index from deciding.
  for (const double power : powers)
    spread -= std::log(std::max(1e-6, power / mean)) / count;
  return spread;
}

std::optional<ChannelErrors> ChannelMeter::getErrors(bool areLast) const {
  const bool isSecond =
      !areLast && second.signal.size() > 1 &&
      (last.signal.size() < 2 ||
       measureSpread(second.signal) > measureSpread(last.signal));
  const Axis &axis = isSecond ? second : last;
  if (axis.signal.size() < 2)
    return std::nullopt;
  const double total = sum_of(axis.noise);
  std::vector<ChannelError> all;
  for (auto [index, signal, noise] : enumerate(axis.signal, axis.noise))
    if (noise > 0 && std::isfinite(noise))
      all.push_back({static_cast<int64_t>(index),
                     10 * std::log10(signal / noise), noise / total});
  const auto end = all.begin() + std::min(all.size(), ChannelErrors::maxListed);
  std::partial_sort(all.begin(), end, all.end(),
                    [](const ChannelError &left, const ChannelError &right) {
                      return std::pair(left.decibels, left.index) <
                             std::pair(right.decibels, right.index);
                    });
  return ChannelErrors{
      axis.position, std::ssize(axis.signal), {all.begin(), end}};
}
