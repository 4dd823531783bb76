//===- ArenaPlanner.h - Places buffers in one block of memory -------------===//

#ifndef PQ_CODEGEN_ARENAPLANNER_H
#define PQ_CODEGEN_ARENAPLANNER_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <vector>

namespace pq::codegen {

/// A buffer that is live from step `first` through step `last`.
struct Lifetime {
  int64_t bytes;
  int64_t first;
  int64_t last;
};

struct ArenaPlan {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
  /// The most bytes, with alignment, that are live at any one step.
  int64_t lowerBound = 0;
};

ArenaPlan planArena(llvm::ArrayRef<Lifetime> buffers, int64_t alignment);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ARENAPLANNER_H
