//===- Entries.h - Prepares a library's optional entry points -------------===//

#ifndef PQ_DRIVER_SESSION_ENTRIES_H
#define PQ_DRIVER_SESSION_ENTRIES_H

#include "driver/Session/Session.h"

namespace pq::driver {

/// All but the selftest. Refuses names and channels that the model lacks.
llvm::Expected<codegen::Extras> chooseExtras(const EntryOptions &options,
                                             const Signature &signature,
                                             const codegen::Target &target);

/// Stores the session's first sample in `extras`.
llvm::Error addSelftest(codegen::Extras &extras, Session &session);

/// Tells the selftest of `model` what `library` makes of its sample.
llvm::Error completeSelftest(codegen::CompiledModel &model,
                             execution::Executable &library);

} // namespace pq::driver

#endif // PQ_DRIVER_SESSION_ENTRIES_H
