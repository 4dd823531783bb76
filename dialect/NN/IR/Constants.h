//===- Constants.h - Reads and creates constant tensors -------------------===//

#ifndef PQ_DIALECT_NN_IR_CONSTANTS_H
#define PQ_DIALECT_NN_IR_CONSTANTS_H

#include "dialect/NN/IR/NNOps.h"

#include "mlir/IR/AsmState.h"

#include <bit>
#include <cstdint>

namespace pq::nn {

/// The bytes that one element of a tensor takes in memory.
int64_t getElementBytes(mlir::Type elementType);

/// The bytes that a tensor takes in memory.
int64_t getTensorBytes(mlir::Type tensorType);

/// Makes an attribute whose row-major bytes `fill` writes. A large one is a
/// resource blob, and one whose elements are all equal is a splat.
mlir::ElementsAttr
createElements(mlir::RankedTensorType type,
               llvm::function_ref<void(llvm::MutableArrayRef<char>)> fill);

/// Makes an attribute of a blob without copying it.
mlir::ElementsAttr createElements(mlir::RankedTensorType type,
                                  mlir::AsmResourceBlob blob);

template <typename T>
mlir::ElementsAttr createElements(mlir::RankedTensorType type,
                                  llvm::ArrayRef<T> values) {
  return createElements(type, [&](llvm::MutableArrayRef<char> bytes) {
    llvm::copy(values, reinterpret_cast<T *>(bytes.data()));
  });
}

mlir::Value createConstant(mlir::ImplicitLocOpBuilder &b,
                           const llvm::Twine &name, mlir::ElementsAttr value);

/// Moves a resource's bytes out of the context, which would otherwise hold them
/// to the end. Nothing may read `value` afterward. Others give an empty blob.
mlir::AsmResourceBlob takeBlob(mlir::Attribute value);

/// The row-major elements of a constant, without a copy.
class ConstantData {
public:
  explicit ConstantData(mlir::ElementsAttr value);

  /// The data of an nn.constant or a posit.constant, also when it is seen as a
  /// kernel's argument.
  static std::optional<ConstantData> of(mlir::Value tensor);

  mlir::ElementsAttr getAttr() const { return value; }
  int64_t size() const { return value.getNumElements(); }
  bool isSplat() const { return stride == 0; }

  const char *getAddress(int64_t index) const {
    return data + (index * stride);
  }

  template <typename T>
  T get(int64_t index) const {
    T element;
    std::memcpy(&element, getAddress(index), sizeof(T));
    return element;
  }

  /// An integer element of any width, or a posit's code, sign-extended.
  int64_t getInteger(int64_t index) const;

private:
  mlir::ElementsAttr value;
  const char *data = nullptr;
  int64_t elementBytes = 0;
  int64_t stride = 0;
};

/// Exporters mask a softmax's input with -1e4 or less, which bf16 rounds to
/// -9984. Such a value must reach its softmax unrounded.
inline constexpr float minMaskMagnitude = 9984;

/// A short scale is a bf16: the upper bits of a float whose others are zero.
/// Calibration chooses no other kind, though a plan may be edited to hold any.
inline constexpr int shortScaleBits = 16;
inline constexpr int droppedScaleBits = 32 - shortScaleBits;

constexpr bool isShortScale(float scale) {
  return std::countr_zero(std::bit_cast<uint32_t>(scale)) >= droppedScaleBits;
}

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_CONSTANTS_H
