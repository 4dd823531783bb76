//===- ClassOutputs.h - The outputs by which a model chooses a class ------===//

#ifndef PQ_DATA_CLASSOUTPUTS_H
#define PQ_DATA_CLASSOUTPUTS_H

#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/ADT/STLExtras.h"

namespace pq::eval {

inline bool isRowOfScores(const TensorSpec &output) {
  const int64_t elements = output.getNumElements();
  return getInfo(output.type).kind == DataTypeInfo::Kind::Float &&
         elements > 1 && llvm::is_contained(output.shape, elements);
}

inline bool isClassNumber(const TensorSpec &output) {
  return getInfo(output.type).kind != DataTypeInfo::Kind::Float &&
         output.getNumElements() == 1;
}

} // namespace pq::eval

#endif // PQ_DATA_CLASSOUTPUTS_H
