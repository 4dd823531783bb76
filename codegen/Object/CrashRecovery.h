//===- CrashRecovery.h - Turns a crash in LLVM into an error --------------===//

#ifndef PQ_CODEGEN_OBJECT_CRASHRECOVERY_H
#define PQ_CODEGEN_OBJECT_CRASHRECOVERY_H

#include "llvm/Support/Error.h"

namespace pq::codegen {

/// For a host that must outlive a crash, as Python must. It has to come before
/// the first compilation.
void enableCrashRecovery();

/// If recovery is enabled, a crash or a fatal error in `work` is an error, and
/// what `work` had allocated is leaked. The signals are taken only meanwhile.
llvm::Error runRecoverably(llvm::function_ref<llvm::Error()> work);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_CRASHRECOVERY_H
