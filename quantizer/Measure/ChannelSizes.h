//===- ChannelSizes.h - The moments of each channel -----------------------===//

#ifndef PQ_QUANTIZER_MEASURE_CHANNELSIZES_H
#define PQ_QUANTIZER_MEASURE_CHANNELSIZES_H

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace pq::quantizer {

/// The sizes of the values in each channel of an activation.
class ChannelSizes {
public:
  explicit ChannelSizes(int64_t channels) : sums(channels) {}

  /// Adds one sample.
  void add(llvm::ArrayRef<float> values);

  int64_t countChannels() const { return std::ssize(sums); }
  int64_t countSamples() const { return samples; }
  double getMeanSquare(int64_t channel) const {
    return getMeanSquareAbout(channel, 0);
  }
  /// Zeros add nothing, since they are stored exactly under any offset.
  double getMeanSquareAbout(int64_t channel, double centre) const;
  /// The square of the values that hold the energy, however rare they are.
  double getTypicalSquare(int64_t channel) const;

private:
  struct Sums {
    double nonzeros = 0;
    double values = 0;
    double squares = 0;
    double fourthPowers = 0;
  };

  std::vector<Sums> sums;
  int64_t samples = 0;
  int64_t rows = 0;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_CHANNELSIZES_H
