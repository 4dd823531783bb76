//===- check-posit.cpp - Checks the arithmetic bit by bit -----------------===//

#include "data/Text/TextFile.h"
#include "report/Text.h"
#include "tools/check-posit/CommandLine.h"
#include "tools/check-posit/Vectors.h"

#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace pq;
using namespace pq::check;

namespace {
enum ExitStatus : uint8_t { Passed = 0, Failed = 1, WrongUsage = 2 };
} // namespace

static ExitStatus fail(ExitStatus status, Error error) {
  const std::string message = toString(std::move(error));
  WithColor::error(errs(), "check-posit");
  for (const StringRef line : split(message, '\n'))
    errs() << report::makePrintable(line) << '\n';
  if (status == WrongUsage)
    errs() << "See --help for the options.\n";
  return status;
}

static ExitStatus printTally(Expected<Tally> tally, bool json) {
  if (!tally)
    return fail(Failed, tally.takeError());
  if (json)
    tally->printJson(outs());
  else
    tally->printText(outs());
  return tally->getMismatches() == 0 ? Passed : Failed;
}

static Expected<Tally> readFile(const Invocation &invocation) {
  const std::string &path = invocation.path;
  auto file = eval::TextFile::open(path == "-" ? "/dev/stdin" : path);
  if (!file)
    return createFileError(path, file.takeError());
  std::string text;
  Expected<StringRef> block = file->read();
  for (; block && !block->empty(); block = file->read())
    text += *block;
  Expected<Tally> tally =
      block ? checkVectors(text, invocation.rounding) : block.takeError();
  if (!tally)
    return createFileError(path, tally.takeError());
  return tally;
}

static ExitStatus writeFile(const Invocation &invocation) {
  if (Error error = writeToOutput(invocation.path, [&](raw_ostream &os) {
        return writeVectors(invocation.selection, os);
      }))
    return fail(Failed, std::move(error));
  return Passed;
}

int main(int argc, char **argv) {
  Expected<Invocation> invocation = parseCommandLine(argc, argv);
  if (!invocation)
    return fail(WrongUsage, invocation.takeError());
  switch (invocation->command) {
  case Invocation::Command::Help:
    outs() << invocation->help;
    return Passed;
  case Invocation::Command::Check:
    return printTally(checkEngines(invocation->selection, invocation->threads),
                      invocation->json);
  case Invocation::Command::ReadVectors:
    return printTally(readFile(*invocation), invocation->json);
  case Invocation::Command::WriteVectors:
    return writeFile(*invocation);
  }
}
