//===- TensorSpec.h - A model's inputs and outputs, as its user sees them -===//

#ifndef PQ_DIALECT_NN_IR_TENSORSPEC_H
#define PQ_DIALECT_NN_IR_TENSORSPEC_H

#include "dialect/NN/IR/Extent.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pq {

enum class DataType : uint8_t {
  Float32,
  Float16,
  BFloat16,
  Float64,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Bool,

  // The rest exist only while a model is imported. A narrow number is held in a
  // byte or an f32, and a string is its number among the model's strings.
  Int4,
  UInt4,
  Int2,
  UInt2,
  Float8E4M3FN,
  Float8E4M3FNUZ,
  Float8E5M2,
  Float8E5M2FNUZ,
  Float8E8M0,
  Float4E2M1,
  String,
  Sequence,
  /// An optional that has no element.
  Nothing,
};

/// Whether a library's inputs and outputs may have the type.
inline bool isExternal(DataType type) { return type <= DataType::Bool; }

struct DataTypeInfo {
  enum class Kind : uint8_t { Float, Signed, Unsigned, Bool, Other };

  DataType type;
  /// As NumPy spells it.
  llvm::StringRef name;
  /// The C99 type; half-precision floats travel as their bits.
  llvm::StringRef cType;
  Kind kind;
  int64_t bytes;
};

const DataTypeInfo &getInfo(DataType type);
std::optional<DataType> parseDataType(llvm::StringRef name);

struct TensorSpec {
  std::string name;
  DataType type = DataType::Float32;
  /// The bounds, where sizes vary.
  std::vector<int64_t> shape;
  /// Empty if the shape is fixed.
  Extents extents = {};

  Extents getExtents() const {
    return extents.empty() ? Extents(llvm::ArrayRef(shape)) : extents;
  }
  /// With the fixed shape that it has in a call of these sizes.
  TensorSpec at(llvm::ArrayRef<int64_t> sizes) const;
  /// With 1 for each length that varies: what one position along them has.
  TensorSpec atOnePosition() const;
  /// The offsets of the elements at those sizes, position after position. It is
  /// empty if that is their order already.
  std::vector<int64_t> orderByPosition(llvm::ArrayRef<int64_t> sizes) const;
  /// The bytes in that order. They may be put in `storage`.
  llvm::ArrayRef<char> sortByPosition(llvm::ArrayRef<char> bytes,
                                      llvm::ArrayRef<int64_t> sizes,
                                      std::vector<char> &storage) const;
  int64_t getNumElements() const;
  int64_t getBytes() const { return getNumElements() * getInfo(type).bytes; }
  bool operator==(const TensorSpec &) const = default;
};

/// A model that draws random numbers has this last input, a uint64.
inline constexpr llvm::StringLiteral seedName = "random_seed";

/// A size that the caller gives with each call, or that the call finds.
struct VaryingSize {
  std::string name;
  int64_t min = 1;
  int64_t max = 1;
  bool isFound = false;

  bool operator==(const VaryingSize &) const = default;
};

/// What an ONNX node needs of the sizes, besides their bounds.
struct SizeRule {
  /// This must not be negative.
  Extent slack;
  std::string node;

  bool operator==(const SizeRule &) const = default;
};

struct Signature {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  /// Those that are given come first, and the others in the order of finding.
  std::vector<VaryingSize> sizes = {};
  std::vector<SizeRule> rules = {};
  /// The strings that outputs give by their numbers.
  std::vector<std::string> classes = {};

  size_t countGivenSizes() const;
  bool findsSizes() const { return countGivenSizes() != sizes.size(); }
  /// Those that can be checked once that size is found, or else at the start.
  std::vector<SizeRule> getRulesAt(std::optional<int64_t> found) const;
  std::vector<int64_t> getLargestSizes() const;
  std::vector<std::string> getSizeNames() const;
  /// Says why a call would refuse these sizes.
  llvm::Error checkSizes(llvm::ArrayRef<int64_t> given) const;
  /// The sizes of a call whose inputs have these shapes, if the model takes it.
  /// Those that it is yet to find are at their bounds.
  llvm::Expected<std::vector<int64_t>>
  findSizes(llvm::ArrayRef<std::vector<int64_t>> shapes) const;
  /// With the fixed shapes of one call.
  Signature at(llvm::ArrayRef<int64_t> given) const;

  bool operator==(const Signature &) const = default;
};

} // namespace pq

#endif // PQ_DIALECT_NN_IR_TENSORSPEC_H
