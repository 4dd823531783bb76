//===- NestLoops.h - Makes a nest of any kind of loop ---------------------===//

#ifndef PQ_CODEGEN_LOOPS_NESTLOOPS_H
#define PQ_CODEGEN_LOOPS_NESTLOOPS_H

#include "codegen/Loops/Index.h"

namespace pq::codegen {

/// Calls `maker.loop` for each count, with the last innermost.
template <typename LoopMaker>
void nestLoops(LoopMaker &maker, llvm::ArrayRef<int64_t> counts,
               llvm::function_ref<void(llvm::ArrayRef<Index>)> body) {
  if (counts.empty())
    return body({});
  nestLoops(maker, counts.drop_back(), [&](llvm::ArrayRef<Index> outer) {
    maker.loop(counts.back(), [&](const Index &inner) {
      Indices indices(outer);
      indices.push_back(inner);
      body(indices);
    });
  });
}

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_NESTLOOPS_H
