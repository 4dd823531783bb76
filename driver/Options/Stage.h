//===- Stage.h - The stages that --emit can write -------------------------===//

#ifndef PQ_DRIVER_OPTIONS_STAGE_H
#define PQ_DRIVER_OPTIONS_STAGE_H

#include "llvm/ADT/StringRef.h"

#include <array>
#include <cstdint>

namespace pq::driver {

enum class Stage : uint8_t {
  Imported,
  Fused,
  Quantized,
  Vector,
  Lowered,
  Llvm,
  Assembly,
};

struct StageInfo {
  Stage stage;
  llvm::StringLiteral name;
  /// Follows NAME in the name of the stage's file.
  llvm::StringLiteral suffix;
};

inline constexpr std::array<StageInfo, 7> allStages = {{
    {Stage::Imported, "imported", ".imported.mlir"},
    {Stage::Fused, "fused", ".fused.mlir"},
    {Stage::Quantized, "quantized", ".quantized.mlir"},
    {Stage::Vector, "vector", ".vector.mlir"},
    {Stage::Lowered, "lowered", ".lowered.mlir"},
    {Stage::Llvm, "llvm", ".ll"},
    {Stage::Assembly, "asm", ".s"},
}};

} // namespace pq::driver

#endif // PQ_DRIVER_OPTIONS_STAGE_H
