//===- ClassOutputs.h - The outputs by which a model chooses a class ------===//

#ifndef PQ_DATA_CLASSOUTPUTS_H
#define PQ_DATA_CLASSOUTPUTS_H

#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/ADT/STLExtras.h"

namespace pq::eval {

/// The elements for one of a batch, or 0 if more than the batch varies.
inline int64_t countForOne(const TensorSpec &output) {
  return output.extents.empty() ||
                 areFixed(llvm::ArrayRef<Extent>(output.extents).drop_front())
             ? output.atOnePosition().getNumElements()
             : 0;
}

inline bool isRowOfScores(const TensorSpec &output) {
  const int64_t elements = countForOne(output);
  return getInfo(output.type).kind == DataTypeInfo::Kind::Float &&
         elements > 1 && llvm::is_contained(output.shape, elements);
}

inline bool isClassNumber(const TensorSpec &output) {
  return getInfo(output.type).kind != DataTypeInfo::Kind::Float &&
         countForOne(output) == 1;
}

} // namespace pq::eval

#endif // PQ_DATA_CLASSOUTPUTS_H
