//===- NpzWriter.h - Writes a model's outputs as an .npz file -------------===//

#ifndef PQ_DATA_NUMPY_NPZWRITER_H
#define PQ_DATA_NUMPY_NPZWRITER_H

#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace pq::eval {

/// Samples wait on disk, and the file appears only when `finish` succeeds.
class NpzWriter {
public:
  /// Each tensor becomes an array of its name, shaped (samples, shape...).
  /// Without `samples` there is one, and no axis for it.
  /// NumPy has no bfloat16, so that type is widened to float32.
  static llvm::Expected<std::unique_ptr<NpzWriter>>
  create(llvm::StringRef path, llvm::ArrayRef<TensorSpec> tensors,
         std::optional<int64_t> samples);

  virtual ~NpzWriter() = default;

  /// Adds one sample: the dense, row-major bytes of each tensor.
  virtual llvm::Error append(llvm::ArrayRef<std::vector<char>> tensors) = 0;

  virtual llvm::Error finish() = 0;
};

} // namespace pq::eval

#endif // PQ_DATA_NUMPY_NPZWRITER_H
