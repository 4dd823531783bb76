//===- Elements.h - Reads and converts elements of any type ---------------===//

#ifndef PQ_DATA_ELEMENTS_H
#define PQ_DATA_ELEMENTS_H

#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace pq::eval {

/// Reads element `index` of `data`, which needs no alignment.
double readElement(DataType type, const void *data, int64_t index);

std::vector<double> toDoubles(DataType type, llvm::ArrayRef<char> bytes);

/// Fills `values` from the elements of `data` that start at index `first`.
void readElements(DataType type, const void *data, int64_t first,
                  llvm::MutableArrayRef<double> values);

/// Replaces `result` with the elements of `bytes` in type `to`. Floats round to
/// nearest. A value beyond the range of `to`, or a fraction that would become
/// an integer, is an error that gives the element and its value.
llvm::Error convertElements(DataType from, llvm::ArrayRef<char> bytes,
                            DataType to, std::vector<char> &result);

} // namespace pq::eval

#endif // PQ_DATA_ELEMENTS_H
