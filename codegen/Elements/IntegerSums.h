//===- IntegerSums.h - Sums that do not depend on their order -------------===//
//
// How a reduction is split among lanes differs between targets. Under posit
// arithmetic each sum is therefore one of integers.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_ELEMENTS_INTEGERSUMS_H
#define PQ_CODEGEN_ELEMENTS_INTEGERSUMS_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// An element of narrow stored posits times a short constant for each channel,
/// by one integer product. Nothing for any other tensor.
std::optional<Lanes> scaleStoredPosits(Evaluator &evaluator, mlir::Value tensor,
                                       At at);

/// Sums exactly, if `tensor` is narrow stored posits times a constant. That may
/// differ between channels if the sum keeps to one channel.
std::optional<Lanes> sumStoredPosits(Evaluator &evaluator, mlir::Value tensor,
                                     const Reduction &reduction);

/// Sums in an int64, in a unit that the largest element sets.
Lanes sumReals(Emitter &emitter, const Reduction &reduction,
               GetElement getElement);

/// The same in one pass, for elements from 0 to 1.
Lanes sumFractions(Emitter &emitter, const Reduction &reduction,
                   GetElement getElement);

/// count * 2^unit, as a real.
Lanes scaleCount(Emitter &emitter, Lanes count, Lanes unit);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_INTEGERSUMS_H
