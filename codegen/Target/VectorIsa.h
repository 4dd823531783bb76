//===- VectorIsa.h - What the kernel generator knows of a machine ---------===//

#ifndef PQ_CODEGEN_TARGET_VECTORISA_H
#define PQ_CODEGEN_TARGET_VECTORISA_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace pq::codegen {

/// How products join the sums in a register.
enum class DotProduct : uint8_t {
  /// One product for each sum. Integers are widened as they are multiplied.
  Single,
  /// An intrinsic adds each pair of int16 products.
  Pairs,
  /// The same, and it takes the sums too.
  AddedPairs,
  /// An intrinsic adds the two products of two aligned words to a scalar.
  WordPair,
  /// A whole register of int16 products is added to a scalar.
  Register,
};

constexpr bool multipliesPairs(DotProduct dot) {
  return dot == DotProduct::Pairs || dot == DotProduct::AddedPairs;
}

/// The most that a tile of sums may take.
struct TileLimits {
  /// The sums in a register, or in a group of registers that is used as one.
  int64_t lanes;
  /// The registers in a row, and in the tile.
  int64_t rowRegisters;
  int64_t registers;
};

/// One row of the table in Target.cpp. A scalar machine has one lane.
struct VectorIsa {
  int64_t registerBytes;
  /// Without it, a multiply-add rounds twice.
  bool hasFma = true;
  /// Whether a vector can be loaded from a table in one instruction, and
  /// quickly.
  bool hasGather = false;
  /// The intrinsic that looks bytes up in a 16-byte table and gives 0 for a
  /// negative index, or empty.
  llvm::StringRef byteLookup = {};
  /// The intrinsic that looks bytes up in two whole registers, or empty. It
  /// ignores the upper bits of an index.
  llvm::StringRef wideByteLookup = {};

  DotProduct integerDot = DotProduct::Single;
  llvm::StringRef dotIntrinsic = {};
  TileLimits integerTile;
  TileLimits floatTile;
  /// Of either type.
  TileLimits depthwiseTile;
  /// The most steps of a tile in one pass of its loop.
  int64_t unrolledSteps = 1;
  /// Whether a multiply-add can take one lane of a register for all, so that
  /// one load serves the steps of a pass.
  bool multipliesByLane = false;
  /// How far ahead a stream of weights is fetched, if at all.
  int64_t prefetchBytes = 0;

  /// How much decoded input a contraction may hold at once.
  int64_t bandBytes;
  /// The output positions over which decoding a weight is spread.
  int64_t bandPositions;

  int64_t getFloatLanes() const { return registerBytes / 4; }
  bool isScalar() const { return getFloatLanes() == 1; }
  /// The lanes that an elementwise loop should use: two registers of floats,
  /// which fill more of a register of codes and hide latency.
  int64_t getLoopLanes() const { return isScalar() ? 1 : 2 * getFloatLanes(); }
  /// The same for a loop that works on bytes.
  int64_t getByteLanes() const { return isScalar() ? 1 : registerBytes; }
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_TARGET_VECTORISA_H
