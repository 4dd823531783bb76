//===- CommandLine.h - Reads the arguments of check-posit -----------------===//

#ifndef PQ_TOOLS_CHECK_POSIT_COMMANDLINE_H
#define PQ_TOOLS_CHECK_POSIT_COMMANDLINE_H

#include "tools/check-posit/Check.h"

namespace pq::check {

struct Invocation {
  enum class Command : uint8_t { Help, Check, ReadVectors, WriteVectors };

  Command command = Command::Check;
  std::string help;
  /// Of the vectors; "-" is the standard stream.
  std::string path;
  Rounding rounding = Rounding::Nearest;
  Selection selection;
  /// 0 for one on each core.
  unsigned threads = 0;
  bool json = false;
};

/// An error is wrong usage.
llvm::Expected<Invocation> parseCommandLine(int argc, char **argv);

} // namespace pq::check

#endif // PQ_TOOLS_CHECK_POSIT_COMMANDLINE_H
