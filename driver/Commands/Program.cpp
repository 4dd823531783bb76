//===- Program.cpp - The command, from its arguments to its status --------===//

#include "driver/Commands/Program.h"

#include "driver/Commands/Commands.h"
#include "driver/Commands/ProgressLine.h"
#include "driver/Folder/Signals.h"
#include "driver/Options/CommandLine.h"
#include "report/Text.h"

#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace pq;

namespace {
enum ExitStatus : uint8_t { Done = 0, Refused = 1, WrongUsage = 2 };
} // namespace

static constexpr const char *outOfMemory = "out of memory";

/// A message may quote a model's names, and may have several lines.
static void printMessage(raw_ostream &os, StringRef message) {
  for (const StringRef line : split(message.rtrim('\n'), '\n'))
    os << report::makePrintable(line) << '\n';
}

static ExitStatus fail(ExitStatus status, Error error) {
  printMessage(WithColor::error(errs(), "posit-quantize"),
               toString(std::move(error)));
  return status;
}

static Expected<driver::Result> execute(const driver::Command &command) {
  driver::ProgressLine line;
  auto printAs = [&](raw_ostream &(*label)(raw_ostream &, StringRef, bool)) {
    return [&line, label](const Twine &message) {
      line.clear();
      printMessage(label(errs(), "posit-quantize", /*DisableColors=*/false),
                   message.str());
    };
  };
  const driver::Listener listener{
      .progress = [&](const Twine &step) { line.beginStep(step.str()); },
      .advance = [&](int64_t done,
                     int64_t total) { line.advance(done, total); },
      .warning = printAs(WithColor::warning),
      .note = printAs(WithColor::note)};
  return std::visit(
      [&](const auto &options) { return driver::execute(options, listener); },
      command);
}

static ExitStatus run(const driver::Invocation &invocation) {
  if (!invocation.help.empty()) {
    outs() << invocation.help;
    return Done;
  }
  Expected<driver::Result> result = execute(invocation.command);
  if (!result)
    return fail(Refused, result.takeError());
  outs() << (invocation.json ? result->json : result->text);
  outs().flush();
  return result->missedBudgets.empty()
             ? Done
             : fail(Refused, createStringError(result->missedBudgets));
}

/// LLVM would abort, and leave the staged files behind.
static void stopAtOnce(void *, const char *reason, bool) {
  driver::removeTemporaryFiles();
  WithColor::error(errs(), "posit-quantize") << reason << '\n';
  std::_Exit(Refused);
}

static ExitStatus finishOutput(ExitStatus status) {
  outs().flush();
  const std::error_code code = outs().error();
  outs().clear_error();
  if (!code)
    return status;
  return fail(Refused, createStringError("cannot write to standard output: " +
                                         code.message()));
}

int driver::runProgram(ArrayRef<const char *> arguments) {
  driver::installSignalHandlers(
      "\nposit-quantize: error: the program crashed, which is a bug in it or "
      "in LLVM: ",
      Refused);
  install_fatal_error_handler(stopAtOnce);
  install_bad_alloc_error_handler([](void *, const char *, bool) {
    stopAtOnce(nullptr, outOfMemory, false);
  });
  Expected<driver::Invocation> invocation = driver::parseCommandLine(arguments);
  if (!invocation)
    return fail(WrongUsage, createStringError(toString(invocation.takeError()) +
                                              "\nSee --help for the options."));
  try {
    return finishOutput(run(*invocation));
  } catch (const std::bad_alloc &) {
    return fail(Refused, createStringError(outOfMemory));
  }
}
