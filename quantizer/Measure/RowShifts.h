//===- RowShifts.h - Evens out the input channels of a weight -------------===//

#ifndef PQ_QUANTIZER_MEASURE_ROWSHIFTS_H
#define PQ_QUANTIZER_MEASURE_ROWSHIFTS_H

#include "quantizer/Measure/Equalization.h"

namespace pq::quantizer {

/// Gives shifts to each weight that has none, and whose input channels differ
/// by orders of magnitude, as where a scaler was folded in. It needs no data.
/// An activation that such a weight reads must take the opposite ones.
void addRowShifts(const Inventory &inventory,
                  llvm::MutableArrayRef<Equalization> equalizations,
                  bool mayShiftActivations);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_ROWSHIFTS_H
