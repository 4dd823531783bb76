//===- LoopKernel.h - Kernels with no contraction -------------------------===//

#ifndef PQ_CODEGEN_KERNELS_LOOPKERNEL_H
#define PQ_CODEGEN_KERNELS_LOOPKERNEL_H

#include "codegen/Kernels/Evaluator.h"

namespace pq::codegen {

/// Emits elementwise work, data movement, pools, reductions, softmax and norms.
void emitLoopKernel(nn::KernelOp kernel, Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_LOOPKERNEL_H
