//===- RoundToOdd.h - Float ops that are safe to round again --------------===//
//
// Each function emits an f64 op whose inexact result is the neighbour with an
// odd significand. That lies on the same side of every shorter number as the
// exact result does, so any later rounding to 51 bits or fewer is correct. No
// step may overflow or underflow, which the range of posits ensures.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DIALECT_POSIT_CODECS_ROUNDTOODD_H
#define PQ_DIALECT_POSIT_CODECS_ROUNDTOODD_H

#include "dialect/Posit/Codecs/Lanes.h"

namespace pq::posit {

Lanes addToOdd(Lanes a, Lanes b);
Lanes multiplyToOdd(Lanes a, Lanes b);
Lanes divideToOdd(Lanes a, Lanes b);
Lanes sqrtToOdd(Lanes a);
Lanes multiplyAddToOdd(Lanes a, Lanes b, Lanes addend);

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_CODECS_ROUNDTOODD_H
