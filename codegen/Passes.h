//===- Passes.h - The passes of code generation ---------------------------===//

#ifndef PQ_CODEGEN_PASSES_H
#define PQ_CODEGEN_PASSES_H

#include "codegen/Target/Target.h"

#include "mlir/Pass/Pass.h"

namespace pq::codegen {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "codegen/Passes.h.inc"

/// The attributes that posit-generate-kernels leaves on the module.
constexpr llvm::StringLiteral weightsAttrName = "posit.weights";
constexpr llvm::StringLiteral arenaBytesAttrName = "posit.arena_bytes";
constexpr llvm::StringLiteral arenaBoundAttrName = "posit.arena_lower_bound";
constexpr llvm::StringLiteral inputRoomAttrName = "posit.input_room";
/// For each buffer in the arena, the fields of an ArenaBuffer.
constexpr llvm::StringLiteral buffersAttrName = "posit.buffers";
/// For each kernel in turn, the name of its function.
constexpr llvm::StringLiteral functionsAttrName = "posit.kernel_functions";
/// And the most threads that share it.
constexpr llvm::StringLiteral threadsAttrName = "posit.kernel_threads";
/// And the bytes that it adds to the weights.
constexpr llvm::StringLiteral weightBytesAttrName = "posit.kernel_weight_bytes";

/// What a pass's `target` option names, or nothing after a diagnostic on `op`.
std::optional<Target> lookupTarget(llvm::StringRef spec, mlir::Operation *op);

} // namespace pq::codegen

#endif // PQ_CODEGEN_PASSES_H
