//===- Shuffles.h - Moves lanes in registers, not one by one in memory ----===//

#ifndef PQ_CODEGEN_LOOPS_SHUFFLES_H
#define PQ_CODEGEN_LOOPS_SHUFFLES_H

#include "codegen/Loops/Emitter.h"

namespace pq::codegen {

/// Whether a machine rearranges a register in any way with an instruction or
/// two.
inline bool shufflesFreely(const VectorIsa &isa) {
  return !isa.byteLookup.empty() && !isa.looksUpHalves;
}

/// An index whose lanes lie at known distances from one another.
struct LanePattern {
  static std::optional<LanePattern> of(const Index &index);

  Index toIndex(Emitter &emitter) const;

  /// Has one lane.
  Index base;
  llvm::SmallVector<int64_t> offsets;
};

/// Loads a few whole vectors and picks the lanes from them, if `offset` is not
/// contiguous but is dense enough. It reads nothing beyond the furthest lanes.
std::optional<Lanes> loadByShuffles(Emitter &emitter, Buffer buffer,
                                    const Index &offset);

/// Stores each `columns[i]` at `offset + i`.
void storeInterleaved(Emitter &emitter, llvm::ArrayRef<Lanes> columns,
                      Buffer buffer, const Index &offset);

/// Takes each lane from `second` if it is set in `isSecond`.
Lanes blend(Emitter &emitter, Lanes first, Lanes second,
            llvm::ArrayRef<bool> isSecond);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_SHUFFLES_H
