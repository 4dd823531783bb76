//===- RealConversions.h - Reals to and from bit patterns, in integers ----===//
//
// Each function emits branch-free code on a scalar or a vector.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_REALS_REALCONVERSIONS_H
#define PQ_CODEGEN_REALS_REALCONVERSIONS_H

#include "codegen/Reals/Real.h"
#include "posit/Convert.h"

namespace pq::codegen {

/// Exact but for f64. Packing an f32 again gives the same bits, even of a NaN.
Real unpackIeee(IrBuilder &b, Lanes bits, IeeeFormat format);

/// Rounds to nearest even, with subnormals and overflow to infinity.
Lanes packIeee(IrBuilder &b, Real real, IeeeFormat format);

/// The bits of the f64 nearest to magnitude * 2^unit. The magnitude is an
/// unsigned i64, and the unit an i32.
Lanes roundToDouble(IrBuilder &b, Lanes magnitude, Lanes unit);

/// Exact. The codes are sign-extended to i32.
Real decodePosit(IrBuilder &b, Lanes codes, PositFormat format);

/// As posit.from_float. The codes are sign-extended to i32.
Lanes encodePosit(IrBuilder &b, Real real, PositFormat format, bool flush);

/// As posit.to_fixed.
Lanes countMinpos(IrBuilder &b, Lanes codes, PositFormat format,
                  mlir::Type integerType);

} // namespace pq::codegen

#endif // PQ_CODEGEN_REALS_REALCONVERSIONS_H
