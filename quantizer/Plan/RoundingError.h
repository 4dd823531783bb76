//===- RoundingError.h - Predicts the error of rounding to a posit --------===//

#ifndef PQ_QUANTIZER_PLAN_ROUNDINGERROR_H
#define PQ_QUANTIZER_PLAN_ROUNDINGERROR_H

#include "posit/Format.h"

namespace pq::quantizer {

/// The largest magnitude that becomes 0.
double getFlushLimit(PositFormat format, bool flush);

/// The mean squared error of rounding values that are spread evenly over an
/// interval. The error at the centre alone would not do: under a fine format it
/// is one arbitrary point of a sawtooth, and often zero.
double predictSquaredError(PositFormat format, bool flush, double centre,
                           double width);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_PLAN_ROUNDINGERROR_H
