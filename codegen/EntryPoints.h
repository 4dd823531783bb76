//===- EntryPoints.h - The functions of the C interface -------------------===//

#ifndef PQ_CODEGEN_ENTRYPOINTS_H
#define PQ_CODEGEN_ENTRYPOINTS_H

#include "codegen/ArenaPlanner.h"
#include "codegen/Kernels/KernelMemory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::codegen {

struct KernelCall {
  nn::KernelOp kernel;
  mlir::func::FuncOp callee;
  llvm::SmallVector<KernelArgument> arguments;
  bool canFault;
  int64_t maxParts;

  bool isShared() const { return maxParts > 1; }
};

struct ArenaLayout : ArenaPlan {
  std::vector<ArenaBuffer> buffers = {};
};

/// Plans the arena and adds the functions that CompiledModel lists, after
/// `network`, which the caller then erases.
ArenaLayout emitEntryPoints(mlir::func::FuncOp network,
                            llvm::ArrayRef<KernelCall> calls,
                            llvm::StringRef prefix, const Target &target);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ENTRYPOINTS_H
