//===- Blocks.h - Covers a range with blocks of one size ------------------===//

#ifndef PQ_CODEGEN_LOOPS_BLOCKS_H
#define PQ_CODEGEN_LOOPS_BLOCKS_H

#include "codegen/Loops/Emitter.h"

namespace pq::codegen {

/// The least size that covers `total` with as few blocks as `limit` does.
inline int64_t balanceBlocks(int64_t total, int64_t limit) {
  return llvm::divideCeilSigned(total, llvm::divideCeilSigned(total, limit));
}

/// Gives `body` the start of each block. The last steps back over the one
/// before it, which costs less than code for a shorter one.
/// If `count` varies, the last may reach beyond it, but not beyond its bound.
inline void forEachBlock(Emitter &emitter, const Index &count, int64_t size,
                         llvm::function_ref<void(const Index &)> body) {
  const int64_t total = count.max();
  emitter.loop(emitter.ceilDiv(count, size), [&](const Index &block) {
    if (total % size == 0)
      return body(block * size);
    Lanes first = emitter.materialize(block * size).min(total - size);
    body(emitter.getVariable(first, total - size + 1));
  });
}

/// Gives `body` the start and the length of each block, and stays within
/// `count`. If that varies, the last block is shorter and does not step back.
inline void forEachBlockWithin(
    Emitter &emitter, const Index &count, int64_t size,
    llvm::function_ref<void(const Index &, const Index &)> body) {
  if (count.isConstant())
    return forEachBlock(emitter, count, size,
                        [&](const Index &first) { body(first, size); });
  emitter.loop(emitter.ceilDiv(count, size), [&](const Index &block) {
    Lanes length = emitter.materialize(count - block * size).min(size);
    body(block * size, emitter.getVariable(length, size + 1));
  });
}

/// Gives `body` the start and the size of each block. A shorter last one has
/// code of its own.
inline void
forEachBlockAndTail(Emitter &emitter, int64_t total, int64_t size,
                    llvm::function_ref<void(const Index &, int64_t)> body) {
  emitter.loop(total / size,
               [&](const Index &block) { body(block * size, size); });
  if (int64_t tail = total % size)
    body(total - tail, tail);
}

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_BLOCKS_H
