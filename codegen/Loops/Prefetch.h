//===- Prefetch.h - Fetches memory while other work goes on ---------------===//

#ifndef PQ_CODEGEN_LOOPS_PREFETCH_H
#define PQ_CODEGEN_LOOPS_PREFETCH_H

#include "codegen/Loops/Emitter.h"

namespace pq::codegen {

/// One of so many equal steps of some work.
struct Progress {
  Index step;
  int64_t steps = 1;

  /// The same for a loop within each step.
  Progress refine(const Progress &inner) const {
    return {step * inner.steps + inner.step, steps * inner.steps};
  }
};

/// Which block of forEachBlock or forEachBlockAndTail starts at `first`.
Progress countBlocks(Emitter &emitter, const Index &first, int64_t total,
                     int64_t size);

enum class CacheLevel : uint8_t { Outer = 2, First = 3 };

inline constexpr int64_t cacheLineBytes = 64;

/// `byte` may lie past the end.
void prefetch(Emitter &emitter, mlir::Value pointer, const Index &byte,
              CacheLevel level);

/// Fetches one step's share of so many bytes into the outer cache.
void prefetchShare(Emitter &emitter, mlir::Value pointer, int64_t bytes,
                   const Progress &progress);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_PREFETCH_H
