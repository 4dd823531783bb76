//===- FitActivation.h - Fits an encoding to a histogram ------------------===//

#ifndef PQ_QUANTIZER_FIT_FITACTIVATION_H
#define PQ_QUANTIZER_FIT_FITACTIVATION_H

#include "quantizer/Fit/Search.h"
#include "quantizer/Measure/Histogram.h"

namespace pq::quantizer {

/// Chooses a grid, one scale and, if allowed, an offset for a finite stream.
Fit fitActivation(const Histogram &histogram, const SearchSpace &space);

/// For a wide posit, which has precision to spare, and so keeps its range. Its
/// scale is the 1 that it would have with no data, or as near to that as suits
/// both the typical values and the largest. Unless it `needsRange`, it may have
/// es = 1.
Fit fitWideActivation(const Histogram &histogram, const SearchSpace &space,
                      bool needsRange);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_FIT_FITACTIVATION_H
