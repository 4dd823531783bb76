//===- Histogram.cpp - The distribution of a stream of floats -------------===//

#include "quantizer/Measure/Histogram.h"

#include <algorithm>
#include <bit>

using namespace pq::quantizer;

/// Leaves the sign, the exponent and four bits of the mantissa.
static constexpr int binShift = 19;
static constexpr int32_t binsPerSign = 1 << (31 - binShift);
static constexpr int32_t signBit = INT32_MIN;
static constexpr int32_t infinityBits = 0x7F800000;

template <typename ForEach>
void Histogram::addAll(ForEach forEach) {
  counts.resize(size_t{2} * binsPerSign);
  double *bins = counts.data();
  int32_t positive = positivePeak;
  int32_t negative = negativePeak;
  forEach([&](float value, float weight) {
    auto bits = std::bit_cast<int32_t>(value);
    bins[static_cast<uint32_t>(bits) >> binShift] += weight;
    positive = std::max(positive, bits);
    negative = std::max(negative, bits ^ signBit);
  });
  positivePeak = positive;
  negativePeak = negative;
}

void Histogram::add(llvm::ArrayRef<float> values,
                    llvm::ArrayRef<Channel> channels) {
  addAll([&](auto count) {
    for (const float *value = values.begin(); value != values.end();)
      for (const Channel &channel : channels)
        count(*value++ * channel.factor, channel.weight);
  });
}

void Histogram::addWeighted(llvm::ArrayRef<float> values,
                            llvm::ArrayRef<float> weights) {
  addAll([&](auto count) {
    for (size_t i = 0; i < values.size(); ++i)
      count(values[i], weights[i]);
  });
}

bool Histogram::hasNaN() const {
  return std::max(positivePeak, negativePeak) > infinityBits;
}

bool Histogram::hasInfinity() const {
  return positivePeak == infinityBits || negativePeak == infinityBits;
}

float Histogram::getMin() const { return -std::bit_cast<float>(negativePeak); }

float Histogram::getMax() const { return std::bit_cast<float>(positivePeak); }

std::vector<Histogram::Bin> Histogram::getBins() const {
  std::vector<Bin> bins;
  for (int32_t index = 0; index < std::ssize(counts); ++index) {
    int32_t rank = index % binsPerSign;
    if (rank == 0 || counts[index] == 0)
      continue;
    bool negative = index >= binsPerSign;
    int32_t peak = negative ? negativePeak : positivePeak;
    double low = std::bit_cast<float>(rank << binShift);
    double high = std::bit_cast<float>(std::min((rank + 1) << binShift, peak));
    double centre = (low + high) / 2;
    bins.push_back({negative ? -centre : centre, high - low, counts[index]});
  }
  return bins;
}
