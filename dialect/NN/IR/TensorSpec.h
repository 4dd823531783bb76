//===- TensorSpec.h - A model's inputs and outputs, as its user sees them -===//

#ifndef PQ_DIALECT_NN_IR_TENSORSPEC_H
#define PQ_DIALECT_NN_IR_TENSORSPEC_H

#include "llvm/ADT/StringRef.h"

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
};

struct DataTypeInfo {
  enum class Kind : uint8_t { Float, Signed, Unsigned, Bool };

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
  std::vector<int64_t> shape;

  int64_t getNumElements() const;
  int64_t getBytes() const { return getNumElements() * getInfo(type).bytes; }
  bool operator==(const TensorSpec &) const = default;
};

struct Signature {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;

  bool operator==(const Signature &) const = default;
};

} // namespace pq

#endif // PQ_DIALECT_NN_IR_TENSORSPEC_H
