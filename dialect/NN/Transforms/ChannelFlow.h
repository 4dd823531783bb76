//===- ChannelFlow.h - Follows channels between contractions --------------===//

#ifndef PQ_DIALECT_NN_TRANSFORMS_CHANNELFLOW_H
#define PQ_DIALECT_NN_TRANSFORMS_CHANNELFLOW_H

#include "dialect/NN/Transforms/Filter.h"

#include "llvm/ADT/IntEqClasses.h"

namespace pq::nn {

/// Where a tensor has its channels: index `i` of `axis` belongs to channel
/// `i / run % count`. A flattened image has runs longer than 1.
struct ChannelLayout {
  int64_t axis = 0;
  int64_t run = 1;
  int64_t count = 1;

  int64_t getChannel(int64_t index) const { return index / run % count; }
  bool operator==(const ChannelLayout &) const = default;
};

struct Channels {
  /// With a count of 1, the tensor has no channels that can be told apart.
  ChannelLayout layout;
  Levels levels = {Level()};
  /// Tensors of one group have the same channels, and can only lose them
  /// together.
  unsigned group = 0;
};

/// Follows the output channels of each contraction of an unfused network
/// through the ops that treat channels one by one.
class ChannelFlow {
public:
  /// The group of all tensors that must keep their shapes.
  static constexpr unsigned fixedGroup = 0;

  explicit ChannelFlow(mlir::Block &network);

  const Channels &get(mlir::Value tensor) const { return tensors.at(tensor); }
  llvm::ArrayRef<Filter> getFilters() const { return filters; }

private:
  void fix(mlir::Value tensor) { groups.join(get(tensor).group, fixedGroup); }
  Channels mix(mlir::Value tensor);
  Channels follow(mlir::Operation *op);
  Channels followFilter(Filter filter);
  Channels followReshape(ReshapeOp reshape);
  Channels followChannelwise(mlir::Operation *op);
  Levels align(mlir::Value operand, const Channels &result);

  llvm::DenseMap<mlir::Value, Channels> tensors;
  llvm::IntEqClasses groups;
  unsigned groupCount = 1;
  std::vector<Filter> filters;
};

} // namespace pq::nn

#endif // PQ_DIALECT_NN_TRANSFORMS_CHANNELFLOW_H
