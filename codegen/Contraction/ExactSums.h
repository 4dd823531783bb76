//===- ExactSums.h - Proves that a contraction is exact in int32 ----------===//

#ifndef PQ_CODEGEN_CONTRACTION_EXACTSUMS_H
#define PQ_CODEGEN_CONTRACTION_EXACTSUMS_H

#include "codegen/Contraction/ContractionPlan.h"

namespace pq::codegen {

/// Gives `plan` segments whose sums, with both operands as counts of minpos,
/// cannot overflow an int32 for any input, and a zero point. Fails if the
/// operands do not fit the plan's row, or if the input's ops rule that out.
bool planExactSums(ContractionPlan &plan, mlir::Value input);

/// Sums `values`, which are indexed by code, over the weights of a segment, as
/// [repeat][output channel].
std::vector<int64_t> sumWeights(const ContractionPlan &plan,
                                const Segment &segment,
                                llvm::ArrayRef<int64_t> values);

/// The largest sum of weight magnitudes, in minpos, of any output channel and
/// repeat. A NaR weight makes it pass every limit.
int64_t findLargestSum(const ContractionPlan &plan, const Segment &segment);

/// The largest number of which each segment's unit is a whole multiple.
float findCommonUnit(llvm::ArrayRef<Segment> segments);

/// Whether the segments' sums, in that unit, cannot overflow an int64.
bool addUpInInt64(llvm::ArrayRef<Segment> segments);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_EXACTSUMS_H
