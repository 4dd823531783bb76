//===- PatchSchedule.h - The order in which kernels take turns on rows ----===//

#ifndef PQ_CODEGEN_PROGRAM_PATCHSCHEDULE_H
#define PQ_CODEGEN_PROGRAM_PATCHSCHEDULE_H

#include "dialect/NN/IR/NNOps.h"

namespace pq::codegen {

/// The rows of an operand that the rows from `first` to `last` of a result read
/// are `first * stride + low` to `last * stride + high`, less any padding.
struct Footprint {
  int64_t stride = 1;
  int64_t low = 0;
  int64_t high = 0;
};

/// One for each operand, and absent for one that must be whole. Nothing if the
/// kernel cannot compute some rows alone.
using Footprints = llvm::SmallVector<std::optional<Footprint>>;
std::optional<Footprints> findFootprints(nn::KernelOp kernel);

struct PatchSchedule {
  /// Has each kernel cover its rows in about so many patches. Nothing if one
  /// needs the whole result of another.
  static std::optional<PatchSchedule> of(llvm::ArrayRef<nn::KernelOp> kernels,
                                         llvm::ArrayRef<Footprints> footprints,
                                         int64_t patches);

  /// For each kernel, as in #program.patch.
  llvm::SmallVector<int64_t> rows;
  llvm::SmallVector<int64_t> held;
  /// As in program.patches.
  std::vector<llvm::SmallVector<int16_t, 8>> calls;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_PATCHSCHEDULE_H
