//===- VectorIsa.h - What the kernel generator knows of a machine ---------===//

#ifndef PQ_CODEGEN_VECTORISA_H
#define PQ_CODEGEN_VECTORISA_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace pq::codegen {

/// One row of the table in Target.cpp.
struct VectorIsa {
  int64_t registerBytes;
  /// The registers that a tile of sums may fill.
  int64_t accumulators;
  /// Without it, a multiply-add rounds twice.
  bool hasFma;
  /// The intrinsic that multiplies int16 lanes and adds each pair into an
  /// int32, or empty.
  llvm::StringRef pairDot;
  /// The intrinsic that looks bytes up in a 16-byte table and gives 0 for a
  /// negative index, or empty.
  llvm::StringRef byteLookup;
  /// How much decoded input a contraction may hold at once.
  int64_t bandBytes;
  /// The output positions over which decoding a weight is spread.
  int64_t bandPositions;

  int64_t getFloatLanes() const { return registerBytes / 4; }
  /// A scalar machine has one lane.
  bool isScalar() const { return getFloatLanes() == 1; }
  /// The lanes that an elementwise loop should use: two registers of floats,
  /// which fill more of a register of codes and hide latency.
  int64_t getLoopLanes() const { return isScalar() ? 1 : 2 * getFloatLanes(); }
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_VECTORISA_H
