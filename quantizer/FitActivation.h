//===- FitActivation.h - Fits an assignment to a histogram ----------------===//

#ifndef PQ_QUANTIZER_FITACTIVATION_H
#define PQ_QUANTIZER_FITACTIVATION_H

#include "quantizer/Histogram.h"
#include "quantizer/Search.h"

namespace pq::quantizer {

/// Chooses es, one scale and, if allowed, an offset for a finite stream.
Fit fitActivation(const Histogram &histogram, const SearchSpace &space,
                  bool allowOffset);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_FITACTIVATION_H
