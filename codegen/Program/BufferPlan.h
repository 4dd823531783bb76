//===- BufferPlan.h - Where the tensors of a network's calls lie ----------===//

#ifndef PQ_CODEGEN_PROGRAM_BUFFERPLAN_H
#define PQ_CODEGEN_PROGRAM_BUFFERPLAN_H

#include "codegen/Elements/KernelMemory.h"
#include "codegen/Program/ArenaPlanner.h"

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

struct BufferPlan {
  BufferPlan(mlir::func::FuncOp network, llvm::ArrayRef<KernelCall> calls,
             const Target &target);

  ArenaLayout arena;
  llvm::DenseMap<mlir::Value, int64_t> outputNumbers;
  /// Positions in the arena's plan.
  llvm::DenseMap<mlir::Value, size_t> tensorBuffers;
  llvm::DenseMap<int64_t, size_t> scratchBuffers;
  /// What each thread has of the one buffer for all shared kernels' scratch.
  int64_t threadScratchBytes = 0;

private:
  std::optional<size_t> findSpentBuffer(const KernelCall &call);
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_BUFFERPLAN_H
