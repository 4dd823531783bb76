//===- WindowCodec.h - Quicker codecs for posits near 1 -------------------===//
//
// With es = 0, code and value are joined by straight lines that meet at each
// power of two from 1 on. A window has few of them, so it needs no table.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DIALECT_POSIT_CODECS_WINDOWCODEC_H
#define PQ_DIALECT_POSIT_CODECS_WINDOWCODEC_H

#include "dialect/Posit/Codecs/Lanes.h"
#include "dialect/Posit/IR/Counts.h"

namespace pq::posit {

bool canEncodeInWindow(PositFormat format);

/// Computes posit.from_float with `flush`, of f32 that it clamps to `window`.
/// The codes are the low bytes of i32, and that of a NaN is poison.
Lanes encodeInWindow(Lanes values, PositFormat format, Window window);

/// The counts of minpos of codes in `window`, plus `addend`. They have the type
/// of the codes, and wrap around in it. es must be 0.
Lanes countInWindow(Lanes codes, PositFormat format, Window window,
                    int64_t addend);

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_CODECS_WINDOWCODEC_H
