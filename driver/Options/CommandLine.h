//===- CommandLine.h - Reads the arguments --------------------------------===//

#ifndef PQ_DRIVER_OPTIONS_COMMANDLINE_H
#define PQ_DRIVER_OPTIONS_COMMANDLINE_H

#include "driver/Options/Options.h"

#include <variant>

namespace pq::driver {

struct OptionInfo {
  /// With its dashes.
  std::string name;
  /// As in "DATA"; empty for a flag.
  std::string valueName;
  bool repeats = false;
};

/// What --help and --version ask for.
struct ShowText {
  std::string text;
  /// Those that the help describes, for another front end.
  std::vector<OptionInfo> options = {};
};

struct Invocation {
  std::variant<ShowText, driver::QuantizeOptions, driver::InspectOptions,
               driver::RunOptions, driver::EvaluateOptions,
               driver::BenchOptions, driver::SweepOptions>
      command;
  bool json = false;
};

/// An error is wrong usage; no file has been read yet.
llvm::Expected<Invocation> parseCommandLine(int argc, const char *const *argv);

} // namespace pq::driver

#endif // PQ_DRIVER_OPTIONS_COMMANDLINE_H
