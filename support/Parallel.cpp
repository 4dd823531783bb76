//===- Parallel.cpp - Work on every core, with results in order -----------===//

#include "support/Parallel.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Parallel.h"

#include <chrono>

using namespace llvm;
using namespace pq;

/// What all workers but the first may take together.
static constexpr int64_t spareBytes = int64_t{2} << 30;
/// Waking the other threads would take as long as an item that is quicker.
static constexpr std::chrono::microseconds leastTime(300);

size_t pq::countWorkers(int64_t bytesEach) {
  return std::min<size_t>(parallel::strategy.compute_thread_count(),
                          1 + (spareBytes / std::max<int64_t>(bytesEach, 1)));
}

Error Batch::flush() {
  const size_t count = std::exchange(filled, 0);
  const auto start = std::chrono::steady_clock::now();
  if (count == 1)
    work(0);
  else
    parallelFor(0, count, work);
  width = std::chrono::steady_clock::now() - start < leastTime ? 1 : slots;
  for (const size_t slot : seq(count))
    if (Error error = finish(slot))
      return error;
  return Error::success();
}
