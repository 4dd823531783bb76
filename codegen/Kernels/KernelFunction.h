//===- KernelFunction.h - Turns an nn.kernel into a function --------------===//

#ifndef PQ_CODEGEN_KERNELS_KERNELFUNCTION_H
#define PQ_CODEGEN_KERNELS_KERNELFUNCTION_H

#include "codegen/Elements/KernelMemory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace pq::codegen {

struct KernelFunction {
  /// Takes pointers, and returns 0 or an nn::Fault. Its name gives the op, the
  /// shape and the format, and need not be unique.
  mlir::OwningOpRef<mlir::func::FuncOp> function;
  llvm::SmallVector<KernelArgument> arguments;
  bool canFault = false;
  /// If more than 1, it also takes a part's number, and the number of parts up
  /// to this.
  int64_t maxParts = 1;
};

/// Reports a diagnostic if the kernel holds an op of another dialect.
mlir::FailureOr<KernelFunction>
emitKernelFunction(nn::KernelOp kernel, const Target &target, WeightBlob &blob);

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_KERNELFUNCTION_H
