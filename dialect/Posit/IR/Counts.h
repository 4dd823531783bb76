//===- Counts.h - Posits as whole numbers of minpos -----------------------===//

#ifndef PQ_DIALECT_POSIT_IR_COUNTS_H
#define PQ_DIALECT_POSIT_IR_COUNTS_H

#include "posit/Format.h"

#include <cmath>

namespace pq::posit {

/// Whether products of two such formats can be summed by int16 instructions.
constexpr bool countsFitInt16(PositFormat format) {
  return 2 * format.maxExponent() < 15;
}

/// Under `flush`, a magnitude up to this, half of minpos, rounds to 0.
inline double getFlushLimit(PositFormat format) {
  return std::ldexp(0.5, -format.maxExponent());
}

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_IR_COUNTS_H
