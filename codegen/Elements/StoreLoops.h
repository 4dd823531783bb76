//===- StoreLoops.h - Stores elements in whatever order they load best ----===//

#ifndef PQ_CODEGEN_ELEMENTS_STORELOOPS_H
#define PQ_CODEGEN_ELEMENTS_STORELOOPS_H

#include "codegen/Elements/KernelMemory.h"

namespace pq::codegen {

/// A run of this many elements or fewer has code for each of them.
inline constexpr int64_t maxUnrolledRun = 4;

struct ElementStore {
  Buffer destination;
  /// A linear function of the indices.
  llvm::function_ref<Index(At)> locate;
  llvm::function_ref<Lanes(At)> compute;
};

/// Stores the element at every point of `extents`, as forEachVector would. If
/// elements are cheaper along another axis than the one that is contiguous in
/// the destination, blocks of them are transposed in registers.
void storeEach(Emitter &emitter, KernelMemory &memory, const Domain &extents,
               int64_t maxLanes, const ElementStore &store,
               WorkPartition *partition = nullptr);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_STORELOOPS_H
