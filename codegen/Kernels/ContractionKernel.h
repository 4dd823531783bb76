//===- ContractionKernel.h - Convolutions and matrix products -------------===//

#ifndef PQ_CODEGEN_KERNELS_CONTRACTIONKERNEL_H
#define PQ_CODEGEN_KERNELS_CONTRACTIONKERNEL_H

#include "codegen/Kernels/Evaluator.h"

namespace pq::codegen {

/// Emits a kernel whose stored value follows elementwise from `contraction`.
void emitContractionKernel(nn::KernelOp kernel, mlir::Operation *contraction,
                           Evaluator &evaluator);

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_CONTRACTIONKERNEL_H
