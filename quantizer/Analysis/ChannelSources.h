//===- ChannelSources.h - Follows a contraction's channels to memory ------===//

#ifndef PQ_QUANTIZER_ANALYSIS_CHANNELSOURCES_H
#define PQ_QUANTIZER_ANALYSIS_CHANNELSOURCES_H

#include "dialect/NN/IR/NNOps.h"

#include <vector>

namespace pq::quantizer {

/// One index of the last axis of a kernel's operand.
struct ChannelSource {
  /// The operand, outside the kernel. Null for a channel of constant zeros.
  mlir::Value tensor;
  int64_t channel = 0;

  bool operator==(const ChannelSource &) const = default;
};

/// For each index of the last axis of `value`, which lies in an FP32 kernel,
/// the channel that all its elements come from, zero padding aside. Empty
/// unless `value` is only reshapes, transposes, slices and concatenations of
/// the kernel's operands and of zeros, and each index has one such channel.
std::vector<ChannelSource> findChannelSources(mlir::Value value);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_ANALYSIS_CHANNELSOURCES_H
