//===- NpyHeader.h - The header of NumPy's .npy format --------------------===//

#ifndef PQ_DATA_NUMPY_NPYHEADER_H
#define PQ_DATA_NUMPY_NPYHEADER_H

#include "data/Arrays/Array.h"

namespace pq::eval {

inline constexpr llvm::StringLiteral npyMagic = "\x93NUMPY";

struct NpyHeader {
  DataType type = DataType::Float32;
  std::vector<int64_t> shape;
  /// Whether the byte order differs from this machine's.
  bool swapBytes = false;
  bool fortranOrder = false;
  /// These are read as `type`, which is then Float64.
  bool isLongDouble = false;

  int64_t getStoredBytes() const {
    return isLongDouble ? int64_t{sizeof(long double)} : getInfo(type).bytes;
  }
};

/// Leaves `stream` at the first element, and checks that the elements fill the
/// rest of its `streamBytes`.
llvm::Expected<NpyHeader> readNpyHeader(ByteStream &stream,
                                        uint64_t streamBytes);

/// The bytes that precede row-major elements in this machine's byte order.
std::string formatNpyHeader(DataType type, llvm::ArrayRef<int64_t> shape);

} // namespace pq::eval

#endif // PQ_DATA_NUMPY_NPYHEADER_H
