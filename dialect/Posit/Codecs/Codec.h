//===- Codec.h - Branch-free code for posit conversions -------------------===//
//
// Each function emits elementwise ops on a scalar or a vector of any shape.
// Codes are integers of the format's width.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DIALECT_POSIT_CODECS_CODEC_H
#define PQ_DIALECT_POSIT_CODECS_CODEC_H

#include "dialect/Posit/Codecs/Lanes.h"
#include "posit/Format.h"

namespace pq::posit {

/// Computes posit.to_float.
Lanes decodeToFloat(Lanes codes, PositFormat format, mlir::Type floatType);

/// Computes posit.to_fixed.
Lanes decodeToFixed(Lanes codes, PositFormat format, mlir::Type integerType);

/// Computes posit.from_float.
Lanes encodeFromFloat(Lanes values, PositFormat format, bool flush);

/// Whether the code for this format computes in f64 even for an f32.
bool isConvertedInDoubles(PositFormat format);

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_CODECS_CODEC_H
