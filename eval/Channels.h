//===- Channels.h - The error of each of an output's channels -------------===//

#ifndef PQ_EVAL_CHANNELS_H
#define PQ_EVAL_CHANNELS_H

#include "llvm/ADT/ArrayRef.h"

#include <optional>
#include <vector>

namespace pq::eval {

struct ChannelError {
  int64_t index = 0;
  double decibels = 0;
  /// Of the squared error of the whole output, from 0 to 1.
  double share = 0;
};

struct ChannelErrors {
  static constexpr size_t maxListed = 16;

  int64_t axis = 0;
  int64_t count = 0;
  /// Those with the least dB, the worst first, and none that is exact.
  std::vector<ChannelError> worst;
};

/// A model does not say whether its channels are axis 1 or the last axis, so
/// this measures both. Positions tend to be alike and channels do not: it takes
/// the axis along which the reference's power varies more.
class ChannelMeter {
public:
  explicit ChannelMeter(llvm::ArrayRef<int64_t> shape);

  /// Adds whole rows of the last axis, in order. It skips what is not finite.
  void add(llvm::ArrayRef<double> reference, llvm::ArrayRef<double> values);

  /// Absent if neither axis has two indices. `areLast` settles the choice.
  std::optional<ChannelErrors> getErrors(bool areLast) const;

private:
  struct Axis {
    int64_t position = 0;
    std::vector<double> signal;
    std::vector<double> noise;
  };

  Axis second;
  Axis last;
  /// The rows for each index of the second axis.
  int64_t stride = 1;
  int64_t rows = 0;
};

} // namespace pq::eval

#endif // PQ_EVAL_CHANNELS_H
