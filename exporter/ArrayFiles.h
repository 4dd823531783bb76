//===- ArrayFiles.h - One array, for NumPy and for Verilog ------*- C++ -*-===//

#ifndef PQ_EXPORTER_ARRAYFILES_H
#define PQ_EXPORTER_ARRAYFILES_H

#include "dialect/NN/IR/TensorSpec.h"
#include "support/WriteFile.h"

namespace pq::exporter {

/// Writes STEM.npy, and STEM.mem with a line of hexadecimal for each element.
/// No file stays open, since a network may have thousands of tensors.
class ArrayFiles {
public:
  /// Only the low `bits` of each element are kept.
  ArrayFiles(Path stem, DataType type, unsigned bits);

  void append(llvm::StringRef bytes);
  int64_t countElements() const { return elements; }

  /// Reports any failure since the start.
  llvm::Error finish(llvm::ArrayRef<int64_t> shape);

private:
  void flush();

  Path stem;
  DataType type;
  unsigned bits;
  int64_t elements = 0;
  std::string raw;
  std::string text;
  std::error_code failure;
};

} // namespace pq::exporter

#endif // PQ_EXPORTER_ARRAYFILES_H
