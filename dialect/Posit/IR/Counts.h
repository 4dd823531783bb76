//===- Counts.h - Posits as whole numbers of minpos -----------------------===//

#ifndef PQ_DIALECT_POSIT_IR_COUNTS_H
#define PQ_DIALECT_POSIT_IR_COUNTS_H

#include "posit/Format.h"

namespace pq::posit {

/// Whether products of two such formats can be summed by int16 instructions.
constexpr bool countsFitInt16(PositFormat format) {
  return 2 * format.maxExponent() < 15;
}

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_IR_COUNTS_H
