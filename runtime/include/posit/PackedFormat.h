//===- PackedFormat.h - A format as the C interface passes it -------------===//

#ifndef PQ_RUNTIME_POSIT_PACKEDFORMAT_H
#define PQ_RUNTIME_POSIT_PACKEDFORMAT_H

#include "posit/Format.h"
#include "posit/posit.h"

namespace pq {

constexpr posit_format packFormat(PositFormat format) {
  return POSIT_FORMAT(format.width, format.es, format.rounding);
}

constexpr PositFormat unpackFormat(posit_format format) {
  return {format & 0xff, format >> 8 & 0xff,
          static_cast<Rounding>(format >> 16 & 1)};
}

} // namespace pq

#endif // PQ_RUNTIME_POSIT_PACKEDFORMAT_H
