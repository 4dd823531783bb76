//===- NpyArray.h - An array in .npy format, wherever it is kept ----------===//

#ifndef PQ_DATA_NUMPY_NPYARRAY_H
#define PQ_DATA_NUMPY_NPYARRAY_H

#include "data/Arrays/Array.h"

#include <functional>

namespace pq::eval {

/// Starts a new pass over the same bytes.
using StreamOpener = std::function<StreamOrError()>;

class NpyArray : public Array {
public:
  /// In Fortran order a sample is spread over the whole file, so samples are
  /// gathered in passes of about `gatherBytes` each.
  NpyArray(std::string name, StreamOpener openBytes, uint64_t totalBytes,
           int64_t gatherBytes = int64_t{64} << 20)
      : Array(std::move(name)), openBytes(std::move(openBytes)),
        totalBytes(totalBytes), gatherBytes(gatherBytes) {}

  llvm::Expected<TensorSpec> getSpec() const override;
  StreamOrError open() const override;

private:
  StreamOpener openBytes;
  uint64_t totalBytes;
  int64_t gatherBytes;
};

} // namespace pq::eval

#endif // PQ_DATA_NUMPY_NPYARRAY_H
