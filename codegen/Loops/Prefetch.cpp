//===- Prefetch.cpp - Fetches memory while other work goes on -------------===//

#include "codegen/Loops/Prefetch.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// Rounds up, since the last block may have stepped back.
Progress codegen::countBlocks(Emitter &emitter, const Index &first,
                              int64_t total, int64_t size) {
  return {emitter.floorDiv(first + (size - 1), size),
          llvm::divideCeilSigned(total, size)};
}

void codegen::prefetch(Emitter &emitter, Value pointer, const Index &byte,
                       CacheLevel level) {
  constexpr int read = 0;
  constexpr int data = 1;
  LLVM::Prefetch::create(
      emitter, emitter.advance({pointer, emitter.getI8Type()}, byte).pointer,
      read, static_cast<int>(level), data);
}

void codegen::prefetchShare(Emitter &emitter, Value pointer, int64_t bytes,
                            const Progress &progress) {
  const int64_t stride = llvm::divideCeilSigned(bytes, progress.steps);
  emitter.loop(llvm::divideCeilSigned(stride, cacheLineBytes),
               [&](const Index &line) {
                 prefetch(emitter, pointer,
                          progress.step * stride + line * cacheLineBytes,
                          CacheLevel::Outer);
               });
}
