//===- Forest.h - Decision trees, walked in integers ----------------------===//

#ifndef PQ_IMPORTER_OPS_FOREST_H
#define PQ_IMPORTER_OPS_FOREST_H

#include "importer/Convert/Node.h"

#include <map>

namespace pq::importer {

/// An ensemble as a model describes it.
struct Forest {
  /// In the order of TreeEnsemble's codes.
  enum class Test : uint8_t {
    AtMost,
    Below,
    AtLeast,
    Above,
    Equal,
    Unequal,
    Member,
    Leaf
  };

  struct Vertex {
    Test test = Test::Leaf;
    int64_t feature = 0;
    /// One threshold, or the members of a set.
    std::vector<double> values = {};
    /// The vertices that follow if the test holds, and if it does not.
    size_t ifTrue = 0;
    size_t ifFalse = 0;
    bool isNanTrue = false;
    /// A leaf's, by target.
    std::map<int64_t, double> weights = {};
  };

  std::vector<Vertex> vertices;
  std::vector<size_t> roots;
  int64_t targets = 1;
  nn::Combiner combiner = nn::Combiner::Sum;
};

/// Int64s of shape (rows, targets), in multiples of `unit`.
struct ForestSums {
  Tensor counts;
  double unit;
};

/// Combines the leaves that each row of `features` reaches. Every branch is the
/// one that IEEE 754 takes, and no sum depends on its order.
mlir::FailureOr<ForestSums> walkForest(Node &node, const Forest &forest,
                                       Tensor features);

} // namespace pq::importer

#endif // PQ_IMPORTER_OPS_FOREST_H
