//===- Jit.h - Compiles textual IR and links it with the library ----------===//

#ifndef PQ_TOOLS_CHECK_POSIT_JIT_H
#define PQ_TOOLS_CHECK_POSIT_JIT_H

#include "codegen/Target/Target.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <memory>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace pq::check {

/// `addPasses` must reach the LLVM dialect. The backend is that of models.
llvm::Expected<std::shared_ptr<llvm::orc::LLJIT>>
compile(llvm::StringRef source, const codegen::Target &target,
        llvm::function_ref<void(mlir::OpPassManager &)> addPasses);

llvm::Expected<void *> lookup(llvm::orc::LLJIT &jit, llvm::StringRef name);

} // namespace pq::check

#endif // PQ_TOOLS_CHECK_POSIT_JIT_H
