//===- Extras.h - Entry points that a library may have besides NAME_invoke ===//

#ifndef PQ_CODEGEN_PROGRAM_EXTRAS_H
#define PQ_CODEGEN_PROGRAM_EXTRAS_H

#include "posit/Format.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace pq::codegen {

/// A float32 tensor that crosses as posits: a code `p` stands for `p * scale`.
struct RawCoding {
  PositFormat format;
  /// A power of two.
  float scale = 1;
  /// Nobody named the tensor. If it is an output that the network reads again
  /// it keeps its type, since its floats would take room in the arena too.
  bool isOptional = false;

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

/// FNV-1a. NAME_selftest takes one of the weights and of every kernel's result.
class Checksum {
public:
  static constexpr uint32_t prime = 16777619;

  void add(llvm::ArrayRef<char> bytes) {
    for (char byte : bytes)
      value = (value ^ static_cast<uint8_t>(byte)) * prime;
  }
  uint32_t get() const { return value; }

private:
  uint32_t value = 2166136261;
};

/// The global that holds what that should be.
inline constexpr const char *expectedChecksumName = "selftest_expected";

inline std::string getSectionName(llvm::StringRef prefix,
                                  llvm::StringRef global) {
  return ".rodata." + prefix.str() + "_" + global.str();
}

/// An empty list asks for no entry point. Any other has a place for each
/// tensor, which is empty if the tensor keeps its type.
struct Extras {
  /// For NAME_invoke_raw: the inputs, and then the outputs.
  std::vector<std::optional<RawCoding>> raw;
  /// For NAME_invoke_uint8: the inputs.
  std::vector<std::optional<ByteCoding>> bytes;
  /// For NAME_selftest: the sample.
  std::optional<std::vector<StoredInput>> selftest;
  /// What the arena of them all should keep to, if smaller bands or patches can
  /// make it.
  std::optional<int64_t> arenaLimit = std::nullopt;
};

/// Adds a `program.entry` for each, and resets the codings that it leaves out.
void requestEntries(mlir::ModuleOp module, Extras &extras);

/// What NAME_selftest returns if the device computes something else.
inline constexpr int selftestFailure = 255;

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_EXTRAS_H
