//===- CommandLine.h - Reads the arguments --------------------------------===//

#ifndef PQ_DRIVER_OPTIONS_COMMANDLINE_H
#define PQ_DRIVER_OPTIONS_COMMANDLINE_H

#include "driver/Options/Options.h"

namespace pq::driver {

struct Invocation {
  Command command;
  bool json = false;
  /// If not empty, what --help or --version prints in place of a command.
  std::string help = {};
};

/// The defaults of the subcommand `name`, or else those of the main command.
Command getDefaults(llvm::StringRef name);

/// An error is wrong usage; no file has been read yet.
llvm::Expected<Invocation>
parseCommandLine(llvm::ArrayRef<const char *> arguments);

} // namespace pq::driver

#endif // PQ_DRIVER_OPTIONS_COMMANDLINE_H
