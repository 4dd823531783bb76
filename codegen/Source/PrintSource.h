//===- PrintSource.h - Lowered kernels as portable C ----------------------===//
//
// MLIR's EmitC has no untyped pointers, and these kernels have no others. It
// would also leave each signed overflow and each long shift undefined.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_SOURCE_PRINTSOURCE_H
#define PQ_CODEGEN_SOURCE_PRINTSOURCE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace pq::codegen {

/// What is put after the name of a public function, whose parameters are then
/// plain bytes and integers.
inline constexpr llvm::StringLiteral untypedSuffix = "_untyped";

/// C99 for the functions of a module of scalar kernels, with the tables and the
/// helpers that they use. All are static. The weights and the selftest's
/// checksum are left for the caller to define.
llvm::Expected<std::string> printSource(mlir::ModuleOp module);

} // namespace pq::codegen

#endif // PQ_CODEGEN_SOURCE_PRINTSOURCE_H
