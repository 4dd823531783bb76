//===- FindBackend.h - LLVM's back end for a triple -----------------------===//

#ifndef PQ_CODEGEN_TARGET_FINDBACKEND_H
#define PQ_CODEGEN_TARGET_FINDBACKEND_H

#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Error.h"

namespace pq::codegen {

llvm::Expected<const llvm::Target &> findBackend(const llvm::Triple &triple);

} // namespace pq::codegen

#endif // PQ_CODEGEN_TARGET_FINDBACKEND_H
