//===- KernelFunction.h - Turns an nn.kernel into a function --------------===//

#ifndef PQ_CODEGEN_KERNELS_KERNELFUNCTION_H
#define PQ_CODEGEN_KERNELS_KERNELFUNCTION_H

#include "codegen/Elements/KernelMemory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::codegen {

struct KernelFunction {
  /// Takes pointers, and returns 0 or a fault. It is in no module yet, and its
  /// name gives the op, the shape and the format.
  mlir::func::FuncOp function;
  llvm::SmallVector<KernelArgument> arguments;
  /// Each is an nn::Fault.
  llvm::SmallVector<int64_t, 1> faults;
  /// If more than 1, it also takes a part's number, and the number of parts up
  /// to this.
  int64_t threads = 1;
};

KernelFunction emitKernelFunction(nn::KernelOp kernel, const Target &target,
                                  ConstantPool &constants);

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_KERNELFUNCTION_H
