//===- VectorIsa.h - What the kernel generator knows of a machine ---------===//

#ifndef PQ_CODEGEN_TARGET_VECTORISA_H
#define PQ_CODEGEN_TARGET_VECTORISA_H

#include "codegen/Target/DotProduct.h"

#include "llvm/ADT/ArrayRef.h"

namespace pq::codegen {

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
  /// Whether it takes the table as two halves, and half the indices at a time.
  bool looksUpHalves = false;
  /// The intrinsic that looks bytes up in two whole registers, or empty. It
  /// ignores the upper bits of an index.
  llvm::StringRef wideByteLookup = {};
  /// The same for int16 in one register, where any byte can be moved anywhere.
  llvm::StringRef wordLookup = {};

  /// Every machine has an "fma" and a "quire".
  llvm::ArrayRef<DotProduct> dotProducts;
  /// The registers of floats that LLVM uses as one.
  int64_t groupedRegisters = 1;
  /// The most steps of a tile in one pass of its loop.
  int64_t unrolledSteps = 1;
  /// A tile of up to so many steps has no loop at all.
  int64_t straightSteps = 0;
  /// Whether a multiply-add can take one lane of a register for all, so that
  /// one load serves the steps of a pass.
  bool multipliesByLane = false;
  /// Whether the quick product of two int32 takes only every other lane.
  bool multipliesEvenLanes = false;
  /// Whether it has MVE's counts of leading bits, and its shifts by a vector.
  bool countsLeadingZeros = false;
  /// Whether a loop has too few vector registers to work on two at once.
  bool hasFewRegisters = false;
  /// Whether a depthwise layer is quicker in counts than in floats.
  bool prefersDepthwiseCounts = false;
  /// How far ahead a stream of weights is fetched, if at all.
  int64_t prefetchBytes = 0;

  /// The time to read a byte from beyond the caches, as a row's cost.
  double streamedByteCost = 1;
  /// The time to decode a weight to int16, likewise. It is 0 where bands are so
  /// long that it does not count.
  double decodingCost = 0;
  /// How much decoded input a contraction may hold at once.
  int64_t bandBytes;
  /// The output positions over which decoding a weight is spread.
  int64_t bandPositions;

  /// Null if there is none of that name.
  const DotProduct *findDotProduct(llvm::StringRef name) const {
    const auto *found = llvm::find_if(
        dotProducts, [&](const DotProduct &dot) { return dot.name == name; });
    return found == dotProducts.end() ? nullptr : found;
  }
  const DotProduct &getFloatProduct() const { return *findDotProduct("fma"); }
  const DotProduct &getLimbProduct() const { return *findDotProduct("quire"); }

  int64_t getFloatLanes() const { return registerBytes / 4; }
  int64_t getGroupLanes() const { return groupedRegisters * getFloatLanes(); }
  bool isScalar() const { return getFloatLanes() == 1; }
  /// The lanes that an elementwise loop should use: two registers of floats,
  /// which fill more of a register of codes and hide latency.
  int64_t getLoopLanes() const {
    return isScalar() || hasFewRegisters ? getFloatLanes()
                                         : 2 * getFloatLanes();
  }
  /// The same for a loop that decodes codes to integers of so many bytes. A
  /// table of bytes serves a whole register of codes at once.
  int64_t getCountLanes(int64_t bytes) const {
    return countsLeadingZeros ? registerBytes / bytes : getByteLanes();
  }
  /// The same for a loop that works on bytes.
  int64_t getByteLanes() const { return isScalar() ? 1 : registerBytes; }
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_TARGET_VECTORISA_H
