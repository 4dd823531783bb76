//===- ChannelSizes.cpp - The moments of each channel ---------------------===//

#include "quantizer/Measure/ChannelSizes.h"

using namespace pq::quantizer;

void ChannelSizes::add(llvm::ArrayRef<float> values) {
  ++samples;
  for (const float *value = values.begin(); value != values.end(); ++rows) {
    for (Sums &channel : sums) {
      const double square = double{*value} * *value;
      channel.nonzeros += *value != 0 ? 1 : 0;
      channel.values += *value;
      channel.squares += square;
      channel.fourthPowers += square * square;
      ++value;
    }
  }
}

double ChannelSizes::getMeanSquareAbout(int64_t channel, double centre) const {
  const Sums &own = sums[channel];
  return (own.squares +
          (centre * ((centre * own.nonzeros) - (2 * own.values)))) /
         static_cast<double>(rows);
}

double ChannelSizes::getTypicalSquare(int64_t channel) const {
  const Sums &own = sums[channel];
  return own.squares == 0 ? 0 : own.fourthPowers / own.squares;
}
