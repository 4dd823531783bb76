//===- FitActivation.h - Fits an encoding to a histogram ------------------===//

#ifndef PQ_QUANTIZER_FIT_FITACTIVATION_H
#define PQ_QUANTIZER_FIT_FITACTIVATION_H

#include "quantizer/Fit/Search.h"
#include "quantizer/Measure/Histogram.h"

namespace pq::quantizer {

/// Chooses a grid, one scale and, if allowed, an offset for a finite stream.
Fit fitActivation(const Histogram &histogram, const SearchSpace &space);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_FIT_FITACTIVATION_H
