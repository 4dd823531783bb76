//===- posit-quantize.cpp - The command-line tool -------------------------===//

#include "driver/Commands/ProgressLine.h"
#include "driver/Commands/Results.h"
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
    os << eval::makePrintable(line) << '\n';
}

static ExitStatus fail(ExitStatus status, Error error) {
  printMessage(WithColor::error(errs(), "posit-quantize"),
               toString(std::move(error)));
  return status;
}

namespace {
/// Carries out whichever command the arguments name.
struct Dispatch {
  bool json;
  driver::ProgressLine &line;

  driver::Listener::Callback
  printAs(raw_ostream &(*label)(raw_ostream &, StringRef, bool)) const {
    return [this, label](const Twine &message) {
      line.clear();
      printMessage(label(errs(), "posit-quantize", /*DisableColors=*/false),
                   message.str());
    };
  }

  driver::Listener makeListener() const {
    return {
        .progress = [this](const Twine &step) { line.beginStep(step.str()); },
        .advance = [this](int64_t done,
                          int64_t total) { line.advance(done, total); },
        .warning = printAs(WithColor::warning),
        .note = printAs(WithColor::note)};
  }

  template <typename Result>
  ExitStatus show(Expected<Result> result) const {
    line.clear();
    if (!result)
      return fail(Refused, result.takeError());
    if (json)
      driver::printJson(*result, outs());
    else
      driver::printText(*result, outs());
    return Done;
  }

  ExitStatus operator()(const driver::ShowText &request) const {
    outs() << request.text;
    return Done;
  }
  ExitStatus operator()(const driver::QuantizeOptions &options) const {
    auto result = driver::quantize(options, makeListener());
    const std::string miss = result ? result->miss : "";
    const ExitStatus status = show(std::move(result));
    if (miss.empty())
      return status;
    outs().flush();
    return fail(Refused, createStringError(miss));
  }
  ExitStatus operator()(const driver::SweepOptions &options) const {
    return show(driver::sweep(options, makeListener()));
  }
  ExitStatus operator()(const driver::InspectOptions &options) const {
    return show(driver::inspect(options));
  }
  ExitStatus operator()(const driver::RunOptions &options) const {
    return show(driver::run(options, makeListener()));
  }
  ExitStatus operator()(const driver::EvaluateOptions &options) const {
    return show(driver::evaluate(options, makeListener()));
  }
  ExitStatus operator()(const driver::BenchOptions &options) const {
    return show(driver::bench(options, makeListener()));
  }
};
} // namespace

/// LLVM would abort, and leave the staged files behind.
static void stopAtOnce(void *, const char *reason, bool) {
  driver::SignalCleanup::removeNow();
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

int main(int argc, char **argv) {
  driver::SignalCleanup::reportCrashes(
      "\nposit-quantize: error: the program crashed, which is a bug in it or "
      "in LLVM: ",
      Refused);
  install_fatal_error_handler(stopAtOnce);
  install_bad_alloc_error_handler([](void *, const char *, bool) {
    stopAtOnce(nullptr, outOfMemory, false);
  });
  Expected<driver::Invocation> invocation = driver::parseCommandLine(argc, argv);
  if (!invocation)
    return fail(WrongUsage, createStringError(toString(invocation.takeError()) +
                                              "\nSee --help for the options."));
  try {
    driver::ProgressLine line;
    return finishOutput(
        std::visit(Dispatch{invocation->json, line}, invocation->command));
  } catch (const std::bad_alloc &) {
    return fail(Refused, createStringError(outOfMemory));
  }
}
