//===- LookupDecoders.h - Decodes narrow posits with tables ---------------===//

#ifndef PQ_CODEGEN_ELEMENTS_LOOKUPDECODERS_H
#define PQ_CODEGEN_ELEMENTS_LOOKUPDECODERS_H

#include "codegen/Target/VectorIsa.h"
#include "dialect/Posit/Codecs/Lanes.h"
#include "posit/Format.h"

namespace pq::codegen {

/// Computes posit.to_float or posit.to_fixed, as `elementType` says, where
/// a table or MVE is quicker than portable arithmetic. A table is held in
/// registers, or else added to the module.
std::optional<Lanes> decodeByLookup(mlir::ImplicitLocOpBuilder &b,
                                    const VectorIsa &isa, Lanes codes,
                                    PositFormat format, mlir::Type elementType);

/// Looks up a register of bytes in a table of 16, by the machine's byteLookup.
Lanes lookUpBytes(mlir::ImplicitLocOpBuilder &b, const VectorIsa &isa,
                  Lanes indices, llvm::function_ref<int(int)> getEntry);

/// The same in a table of two registers, by its wideByteLookup.
Lanes lookUpWideBytes(mlir::ImplicitLocOpBuilder &b, const VectorIsa &isa,
                      Lanes indices, llvm::function_ref<int(int)> getEntry);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_LOOKUPDECODERS_H
