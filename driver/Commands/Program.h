//===- Program.h - The command, from its arguments to its status ----------===//

#ifndef PQ_DRIVER_COMMANDS_PROGRAM_H
#define PQ_DRIVER_COMMANDS_PROGRAM_H

#include "llvm/ADT/ArrayRef.h"

namespace pq::driver {

/// Is all of a `main`, and so takes over the process's signals.
int runProgram(llvm::ArrayRef<const char *> arguments);

} // namespace pq::driver

#endif // PQ_DRIVER_COMMANDS_PROGRAM_H
