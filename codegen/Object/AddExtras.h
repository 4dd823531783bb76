//===- AddExtras.h - Adds the optional entry points to a library ----------===//

#ifndef PQ_CODEGEN_OBJECT_ADDEXTRAS_H
#define PQ_CODEGEN_OBJECT_ADDEXTRAS_H

#include "codegen/Object/Compile.h"

namespace llvm {
class Module;
} // namespace llvm

namespace pq::codegen {

/// Adds functions between floats and the formats of `model.extras.raw`. They
/// join the generated kernels, so that the same passes lower them.
void addRawConverters(mlir::ModuleOp module, const CompiledModel &model);

/// Adds the entry points of `model.extras` to IR that is not yet optimized. A
/// raw tensor that cannot be converted loses its coding, and the arena grows
/// if the selftest has no other place for its outputs.
llvm::Error addExtras(llvm::Module &module, CompiledModel &model);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_ADDEXTRAS_H
