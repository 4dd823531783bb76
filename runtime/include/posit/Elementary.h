//===- Elementary.h - Correctly rounded elementary functions --------------===//

#ifndef PQ_RUNTIME_POSIT_ELEMENTARY_H
#define PQ_RUNTIME_POSIT_ELEMENTARY_H

#include "posit/Encoding.h"

// NaR gives NaR. A result that is not exactly zero never rounds to zero, so
// the exponential of a large negative number is minpos.

namespace pq {

uint32_t positExp(PositFormat format, uint32_t a);
/// Zero and negative operands give NaR.
uint32_t positLog(PositFormat format, uint32_t a);
uint32_t positTanh(PositFormat format, uint32_t a);
uint32_t positErf(PositFormat format, uint32_t a);
uint32_t positSin(PositFormat format, uint32_t a);
uint32_t positCos(PositFormat format, uint32_t a);
/// NaR for a negative base with a fractional exponent, and for a zero base
/// with an exponent that is not positive.
uint32_t positPow(PositFormat format, uint32_t base, uint32_t exponent);

} // namespace pq

#endif // PQ_RUNTIME_POSIT_ELEMENTARY_H
