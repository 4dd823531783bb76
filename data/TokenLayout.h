//===- TokenLayout.h - Where a language model's tokens would be -----------===//

#ifndef PQ_DATA_TOKENLAYOUT_H
#define PQ_DATA_TOKENLAYOUT_H

#include "dialect/NN/IR/TensorSpec.h"

namespace pq::eval {

/// An output of [..., positions, vocabulary] scores, and the inputs that go
/// with it. Shapes alone cannot tell it from a hidden state.
struct TokenLayout {
  size_t output = 0;
  int64_t sequences = 0;
  int64_t positions = 0;
  int64_t vocabulary = 0;
  /// The integer input with one id for each position.
  std::optional<size_t> ids;
  /// Each of its sequences ends with one flag for each position.
  std::optional<size_t> mask;

  int64_t getRows() const { return sequences * positions; }

  /// Prefers an output that has ids, and then the widest.
  static std::optional<TokenLayout> find(const Signature &signature);
};

} // namespace pq::eval

#endif // PQ_DATA_TOKENLAYOUT_H
