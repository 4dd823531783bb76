//===- Sweep.cpp - Many formats from one calibration ----------------------===//

#include "eval/Html/Page.h"
#include "eval/SampleError.h"
#include "tools/driver/Baselines.h"
#include "tools/driver/PageDetails.h"
#include "tools/driver/Reporting.h"
#include "tools/driver/StageFiles.h"

#include <unistd.h>

using namespace llvm;
using namespace pq;
using namespace pq::driver;

/// Before the slow steps, so that their results are not lost.
static Error checkOutputPath(const SweepOptions &options) {
  const Path path = options.outputPath;
  std::error_code ignored;
  for (const std::string &input :
       {options.modelPath, options.calibrationPath, options.evaluationPath})
    if (equivalent(path, input, ignored))
      return createStringError("'" + input +
                               "' is an input, and would be overwritten");
  if (is_directory(path, ignored))
    return makeFileError("write", path,
                         std::make_error_code(std::errc::is_a_directory));
  const Path home = absolute(path, ignored).parent_path() / "";
  if (access((exists(path, ignored) ? path : home).c_str(), W_OK) != 0)
    return makeFileError("write", path, errnoAsErrorCode());
  return Error::success();
}

static Expected<eval::SweepRow>
measure(Session &session, const SweepEntry &entry, eval::Yardstick &yardstick) {
  quantizer::Request request = session.options.request;
  request.weights = entry.weights;
  request.activations = entry.activations;
  Expected<quantizer::Plan> plan = session.choosePlan(request);
  if (!plan)
    return plan.takeError();
  plan->name = "swept";
  session.listener.progress("compiling and running " + entry.name);
  Network &network = session.getNetwork();
  StageFiles noStages;
  auto compiled = network.compile(*plan, session.getTarget(), noStages);
  if (!compiled)
    return compiled.takeError();
  const eval::Footprint footprint = network.getFootprint(*compiled);
  if (hasHostTwin(session.getTarget())) {
    Expected<codegen::Target> host = getStandInTarget(session.getTarget());
    if (!host)
      return host.takeError();
    compiled = network.compile(*plan, *host, noStages);
    if (!compiled)
      return compiled.takeError();
  }
  auto executable = codegen::Executable::link(*compiled);
  if (!executable)
    return executable.takeError();
  eval::Runner library(std::move(*executable), compiled->signature,
                       network.getStates());
  Expected<eval::Accuracy> accuracy = yardstick.measure(library);
  if (!accuracy)
    return accuracy.takeError();
  return eval::SweepRow{entry.name, eval::Storage::of(*plan), footprint,
                        std::move(*accuracy)};
}

static Expected<eval::SweepReport> measureAll(Session &session,
                                              ArrayRef<SweepEntry> formats) {
  eval::SweepReport report;
  report.target = session.getTarget().name;
  report.modelPath = session.getRecord().path;
  report.modelHash = session.getRecord().hash;
  report.dataRole = session.getDataRole();
  report.dataPath = session.getDataPath();
  report.fp32WeightBytes = session.getNetwork().getWeightBytes();

  Expected<eval::Runner &> reference = session.getReference();
  if (!reference)
    return reference.takeError();
  eval::Yardstick yardstick(*reference, session.getSamples(),
                            session.listener.advance);
  session.listener.progress("running the FP32 reference");
  if (Error error = yardstick.measure(*reference).moveInto(report.reference))
    return eval::blameFile(
        report.dataPath.empty()
            ? "synthetic inputs, for want of --calib or --eval"
            : report.dataPath,
        std::move(error));
  warnOfFindings(report.reference, session.listener);
  for (const SweepEntry &entry : formats)
    if (Error error = measure(session, entry, yardstick)
                          .moveInto(report.rows.emplace_back()))
      return createStringError("format " + entry.name + ": " +
                               toString(std::move(error)));
  report.simulated = simulateBaselines(session, yardstick);
  return report;
}

static bool namesPage(StringRef path) {
  return path.ends_with_insensitive(".html") ||
         path.ends_with_insensitive(".htm");
}

Expected<eval::SweepReport> driver::sweep(const SweepOptions &options,
                                          const Listener &listener) {
  if (!options.outputPath.empty())
    if (Error error = checkOutputPath(options))
      return error;
  std::vector<std::string> warnings;
  const Listener keeper = keepWarnings(listener, warnings);
  Session session(options, keeper);
  if (Error error = session.open(/*saved=*/nullptr))
    return error;
  if (!hasHostTwin(session.getTarget()))
    if (Error error = session.getTarget().checkRunsOnHost())
      return createStringError(toString(std::move(error)) +
                               "; sweep takes another machine's target only "
                               "under --arith posit in software");
  StageFiles noStages;
  if (Error error = session.import(noStages))
    return error;
  Expected<eval::SweepReport> report = measureAll(session, options.formats);
  if (report && !options.outputPath.empty())
    if (Error error = writeFile(options.outputPath,
                                namesPage(options.outputPath)
                                    ? eval::formatHtml(*report, warnings)
                                    : eval::formatJson(*report)))
      return error;
  return report;
}
