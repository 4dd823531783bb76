//===- Extras.h - Entry points that a library may have besides NAME_invoke ===//

#ifndef PQ_CODEGEN_PROGRAM_EXTRAS_H
#define PQ_CODEGEN_PROGRAM_EXTRAS_H

#include "posit/Format.h"

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace pq::codegen {

/// A float32 tensor that crosses as posits: a code `p` stands for `p * scale`.
struct RawCoding {
  PositFormat format;
  /// A power of two.
  float scale = 1;

  bool operator==(const RawCoding &) const = default;
};

/// A byte stands for `byte * scale + offset`, with each step rounded to float.
struct ByteMapping {
  float scale = 1;
  float offset = 0;

  bool operator==(const ByteMapping &) const = default;
};

/// A float32 input that arrives as bytes.
struct ByteCoding {
  using Table = std::array<float, 256>;

  /// What each byte stands for, in each channel or in all.
  std::vector<Table> tables;
  /// The elements from one channel to the next.
  int64_t channelStride = 1;
  /// The rules from which the tables were made, if any.
  std::vector<ByteMapping> mappings = {};

  bool operator==(const ByteCoding &) const = default;

  const Table &getTable(int64_t element) const {
    return tables[(element / channelStride) % std::ssize(tables)];
  }
};

struct StoredInput {
  /// As the input holds them, unless there is a `coding`.
  std::vector<char> bytes;
  std::optional<ByteCoding> coding = std::nullopt;
};

struct Selftest {
  std::vector<StoredInput> inputs;
  /// What each kernel stores.
  std::vector<int64_t> resultBytes;
};

/// An empty list asks for no entry point. Any other has a place for each
/// tensor, which is empty if the tensor keeps its type.
struct Extras {
  /// For NAME_invoke_raw: the inputs, and then the outputs.
  std::vector<std::optional<RawCoding>> raw;
  /// For NAME_invoke_uint8: the inputs.
  std::vector<std::optional<ByteCoding>> bytes;
  std::optional<Selftest> selftest;
};

/// What NAME_selftest returns if the device computes something else.
inline constexpr int selftestFailure = 255;

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_EXTRAS_H
