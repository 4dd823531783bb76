//===- ApplyShifts.h - Takes a plan's shifts out of its conversions -------===//

#ifndef PQ_QUANTIZER_APPLY_APPLYSHIFTS_H
#define PQ_QUANTIZER_APPLY_APPLYSHIFTS_H

#include "quantizer/Apply/KernelEditor.h"
#include "quantizer/Plan/Assignment.h"

namespace pq::quantizer {

/// By the result of an nn.constant or an nn.kernel. An f32 tensor is absent.
using Assignments = llvm::DenseMap<mlir::Value, Assignment>;

/// Rewrites an FP32 kernel to load and store each tensor times 2^-shift, which
/// is what conversions with no shifts give and take. May change the scales of a
/// weight that only this kernel reads, but never what its codes should be.
void applyShifts(nn::KernelOp kernel, Assignments &assignments,
                 KernelEditor &editor);

/// Whether the views and pools of `kernel` leave each float at its index of the
/// last axis.
bool keepsChannelsInPlace(nn::KernelOp kernel);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_APPLY_APPLYSHIFTS_H
