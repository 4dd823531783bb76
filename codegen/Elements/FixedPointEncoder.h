//===- FixedPointEncoder.h - Rounds fixed point to a narrow posit ---------===//

#ifndef PQ_CODEGEN_ELEMENTS_FIXEDPOINTENCODER_H
#define PQ_CODEGEN_ELEMENTS_FIXEDPOINTENCODER_H

#include "codegen/Loops/Emitter.h"
#include "posit/Format.h"

namespace pq::codegen {

/// The i8 codes of i32 quarters of minpos, which are rounded to odd and are no
/// larger than maxpos. `format` has es = 0 and at most 8 bits.
Lanes encodeQuarters(Emitter &emitter, Lanes quarters, PositFormat format,
                     bool flush);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_FIXEDPOINTENCODER_H
