//===- VectorLoops.h - Covers an index space with vectors -----------------===//

#ifndef PQ_CODEGEN_LOOPS_VECTORLOOPS_H
#define PQ_CODEGEN_LOOPS_VECTORLOOPS_H

#include "codegen/Loops/Emitter.h"

namespace pq::codegen {

class WorkPartition;

/// Emits loops that run `body` once for every point of `extents`, up to
/// `maxLanes` points at a time. Tails are shorter vectors, so nothing is read
/// or written past an end.
///
/// It emits the body under each choice of axes for the lanes and keeps the
/// cheapest, so `body` must bear being called for code that is thrown away.
/// With `partition`, threads divide the points as parallelLoops says.
void forEachVector(Emitter &emitter, const Domain &extents, int64_t maxLanes,
                   llvm::function_ref<void(At)> body,
                   WorkPartition *partition = nullptr);

/// Stores zeros in `count` elements from `first` on.
void fill(Emitter &emitter, Buffer buffer, const Index &first,
          const Index &count, int64_t maxLanes, int64_t value = 0);

/// Keeps the code of `usual`, unless that of `other` is clearly cheaper.
void emitCheaper(Emitter &emitter, llvm::function_ref<void()> usual,
                 llvm::function_ref<void()> other);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_VECTORLOOPS_H
