//===- LookupDecoders.h - Decodes narrow posits with byte shuffles --------===//

#ifndef PQ_CODEGEN_LOOKUPDECODERS_H
#define PQ_CODEGEN_LOOKUPDECODERS_H

#include "codegen/VectorIsa.h"
#include "dialect/Posit/Transforms/Lanes.h"
#include "posit/Format.h"

namespace pq::codegen {

/// Computes posit.to_float or posit.to_fixed, as `elementType` says, where
/// tables held in registers are quicker than arithmetic.
std::optional<Lanes> decodeByLookup(mlir::ImplicitLocOpBuilder &b,
                                    const VectorIsa &isa, Lanes codes,
                                    PositFormat format, mlir::Type elementType);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOKUPDECODERS_H
