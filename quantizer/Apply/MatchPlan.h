//===- MatchPlan.h - Checks that a plan fits a network --------------------===//

#ifndef PQ_QUANTIZER_APPLY_MATCHPLAN_H
#define PQ_QUANTIZER_APPLY_MATCHPLAN_H

#include "quantizer/Analysis/StoredTensors.h"

namespace pq::quantizer {

/// A tensor of the network, and what the plan says of it.
struct Match {
  StoredTensor tensor;
  const TensorPlan *entry;
};

/// Pairs the plan's entries with the network's tensors, one to one and in the
/// network's order. Fails unless each tensor can be stored as its entry says.
llvm::Expected<std::vector<Match>> matchPlan(mlir::func::FuncOp network,
                                             const Plan &plan);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_APPLY_MATCHPLAN_H
