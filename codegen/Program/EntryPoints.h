//===- EntryPoints.h - The functions of the C interface -------------------===//

#ifndef PQ_CODEGEN_PROGRAM_ENTRYPOINTS_H
#define PQ_CODEGEN_PROGRAM_ENTRYPOINTS_H

#include "codegen/Program/BufferPlan.h"

namespace pq::codegen {

/// Plans the arena and adds the functions that CompiledModel lists, after
/// `network`, which the caller then erases.
ArenaLayout emitEntryPoints(mlir::func::FuncOp network,
                            llvm::ArrayRef<KernelCall> calls,
                            llvm::StringRef prefix, const Target &target);

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_ENTRYPOINTS_H
