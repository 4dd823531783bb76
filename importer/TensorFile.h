//===- TensorFile.h - Reads a tensor that is a file of its own ------------===//

#ifndef PQ_IMPORTER_TENSORFILE_H
#define PQ_IMPORTER_TENSORFILE_H

#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/Support/Error.h"

namespace pq::importer {

struct TensorFile {
  TensorSpec spec;
  /// Dense and row-major.
  std::vector<char> bytes;
};

/// Reads a serialized TensorProto. An error does not name the file.
llvm::Expected<TensorFile> readTensorFile(const std::string &path);

} // namespace pq::importer

#endif // PQ_IMPORTER_TENSORFILE_H
