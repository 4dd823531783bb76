//===- Doubles.h - Keeps the digits of integers cast to double ------------===//

#ifndef PQ_IMPORTER_CONVERT_DOUBLES_H
#define PQ_IMPORTER_CONVERT_DOUBLES_H

#include "importer/Convert/TensorBuilder.h"

namespace pq::importer {

/// A double is computed as an f32, which holds integers only up to 2^24. This
/// remembers the doubles that were cast from wider ones.
class IntegerDoubles {
public:
  void recordCast(Tensor from, Tensor to);

  /// The integers that a double was cast from, or else the tensor itself.
  Tensor getExact(Tensor tensor) const;

  /// Whether a tensor is a double that may hold integers with digits lost.
  bool mayHaveLostDigits(Tensor tensor) const;

  /// Converts an output to the model's own type, with all its digits.
  mlir::Value leave(TensorBuilder &b, Tensor output) const;

private:
  llvm::DenseMap<mlir::Value, Tensor> sources;
};

} // namespace pq::importer

#endif // PQ_IMPORTER_CONVERT_DOUBLES_H
