//===- ArenaPlanner.h - Places buffers in one block of memory -------------===//

#ifndef PQ_CODEGEN_PROGRAM_ARENAPLANNER_H
#define PQ_CODEGEN_PROGRAM_ARENAPLANNER_H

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

struct ArenaRange {
  int64_t offset = 0;
  int64_t bytes = 0;
};

/// A lifetime, with its place and its use.
struct ArenaBuffer : Lifetime {
  int64_t offset = 0;
  /// Otherwise it holds the result of step `first`.
  bool isScratch = false;
};

struct ArenaPlan {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
  /// The most bytes, with alignment, that are live at any one step.
  int64_t lowerBound = 0;
  /// The largest range that nothing touches until the inputs have been read.
  ArenaRange inputRoom;
};

/// The model's inputs are read in the steps before `inputSteps`.
ArenaPlan planArena(llvm::ArrayRef<Lifetime> buffers, int64_t alignment,
                    int64_t inputSteps = 0);

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_ARENAPLANNER_H
