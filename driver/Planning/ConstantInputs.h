//===- ConstantInputs.h - Finds inputs that never change ------------------===//

#ifndef PQ_DRIVER_PLANNING_CONSTANTINPUTS_H
#define PQ_DRIVER_PLANNING_CONSTANTINPUTS_H

#include "codegen/Program/StateLink.h"
#include "data/SampleSource.h"
#include "dialect/NN/IR/TensorSpec.h"

namespace pq::driver {

struct ConstantInput {
  unsigned index;
  /// Whether it holds several different integers, such as position ids, which
  /// are meant to be the same in every sample.
  bool isPositions;
};

/// The inputs, states aside, that are the same in every sample. In a lone
/// sample, that takes several elements that are all equal.
llvm::Expected<std::vector<ConstantInput>>
findConstantInputs(eval::SampleSource &samples, const Signature &signature,
                   llvm::ArrayRef<codegen::StateLink> states);

} // namespace pq::driver

#endif // PQ_DRIVER_PLANNING_CONSTANTINPUTS_H
