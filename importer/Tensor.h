//===- Tensor.h - A tensor of the graph, and the limits on one ------------===//

#ifndef PQ_IMPORTER_TENSOR_H
#define PQ_IMPORTER_TENSOR_H

#include "dialect/NN/IR/NNOps.h"
#include "dialect/NN/IR/TensorSpec.h"
#include "importer/Limits.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace pq::importer {

using nn::Shape;

/// A value with its ONNX type, which says what the IR does not: the sign of an
/// integer, and which float an f32 stands for. It is null after a failure.
struct Tensor {
  mlir::Value value;
  DataType type = DataType::Float32;

  explicit operator bool() const { return static_cast<bool>(value); }
  llvm::ArrayRef<Extent> getShape() const { return nn::getExtents(value); }
  bool isConstant() const {
    return value && value.getDefiningOp<nn::ConstantOp>();
  }
  int64_t getRank() const { return std::ssize(nn::getShape(value)); }
  Extent getNumElements() const { return multiplyAll(getShape()); }
};

inline bool isFloat(DataType type) {
  return getInfo(type).kind == DataTypeInfo::Kind::Float;
}

inline bool isSigned(DataType type) {
  return getInfo(type).kind == DataTypeInfo::Kind::Signed;
}

inline bool isContainer(DataType type) {
  return type == DataType::Sequence || type == DataType::Nothing;
}

/// The bits of an element in a file.
int getStoredBits(DataType type);

/// Whether one op may take elements of both types, as it may any floats of up
/// to 32 bits.
inline bool areAlike(DataType x, DataType y) {
  return x == y || (isFloat(x) && isFloat(y) && x != DataType::Float64 &&
                    y != DataType::Float64);
}

/// The element type between ops, where a 16-bit float is an f32.
mlir::Type getInnerType(mlir::MLIRContext *context, DataType type);

/// Refuses a negative size, and a shape beyond the limits.
llvm::Error checkShape(llvm::ArrayRef<int64_t> shape);
inline llvm::Error checkShape(llvm::ArrayRef<Extent> shape) {
  return checkShape(getBounds(shape));
}

/// Whether two lengths are equal, or may be at some sizes.
inline bool mayMatch(const Extent &x, const Extent &y) {
  const Extent difference = x - y;
  return difference.min() <= 0 && difference.max() >= 0;
}

/// As "[1, 3, 8]".
std::string formatList(llvm::ArrayRef<int64_t> values);
inline std::string formatList(llvm::ArrayRef<Extent> values) {
  return "[" + formatExtents(values) + "]";
}

/// Quotes a name from the model so that it cannot break a line of a message.
std::string quote(llvm::StringRef name);

/// A word as a shell must be given it.
std::string quoteForShell(llvm::StringRef word);

template <typename... Args>
llvm::Error makeError(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

} // namespace pq::importer

#endif // PQ_IMPORTER_TENSOR_H
