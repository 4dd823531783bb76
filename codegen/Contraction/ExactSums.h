//===- ExactSums.h - Proves that a contraction is exact in int32 ----------===//

#ifndef PQ_CODEGEN_CONTRACTION_EXACTSUMS_H
#define PQ_CODEGEN_CONTRACTION_EXACTSUMS_H

#include "codegen/Contraction/ContractionPlan.h"

namespace pq::codegen {

/// Cuts the input channels into segments whose sums, with both operands as
/// int16 counts of minpos, cannot overflow an int32 for any input. Returns none
/// if the formats or the input's ops rule that out.
llvm::SmallVector<Segment, 1> findExactSegments(mlir::Value input,
                                                const PackedWeights &weights,
                                                const ContractionShape &shape,
                                                bool roundsInput);

/// The largest number of which each segment's unit is a whole multiple.
float findCommonUnit(llvm::ArrayRef<Segment> segments);

/// Whether the segments' sums, in that unit, cannot overflow an int64.
bool addUpInInt64(llvm::ArrayRef<Segment> segments);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_EXACTSUMS_H
