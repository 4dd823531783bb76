//===- Sweep.cpp - Many formats from one calibration ----------------------===//

#include "driver/Compare/Baselines.h"
#include "driver/Compare/PageDetails.h"
#include "driver/Compare/Reporting.h"
#include "driver/Folder/Overwriting.h"
#include "driver/Folder/PublicPaths.h"
#include "driver/Folder/StageFiles.h"
#include "driver/Workers/Tasks.h"
#include "driver/Workers/Workers.h"
#include "eval/SampleError.h"
#include "report/Html/Page.h"

#include <unistd.h>

using namespace llvm;
using namespace pq;
using namespace pq::driver;

/// Before the slow steps, so that their results are not lost.
static Error checkOutputPath(const Path &path, const Session &session) {
  if (Error error = checkMayOverwrite(path, session.listInputs()))
    return error;
  std::error_code ignored;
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

static Error blameFormat(const SweepEntry &entry, Error error) {
  return createStringError("format " + entry.name + ": " +
                           toString(std::move(error)));
}

static std::vector<eval::SweepRow> collectRows(const SweepOptions &options,
                                               const Listener &listener) {
  std::vector<eval::SweepRow> rows;
  std::set<std::string> warnings;
  for (const SweepEntry &entry : options.formats) {
    listener.progress("waiting for " + entry.name);
    auto answer = unpack<SweepAnswer>(options.workers->takeAnswer());
    for (const std::string &warning : answer.warnings)
      if (warnings.insert(warning).second)
        listener.warning(warning);
    rows.push_back(std::move(answer.row));
  }
  return rows;
}

static Expected<eval::SweepReport> measureAll(Session &session,
                                              const SweepOptions &options) {
  if (options.workers)
    for (const size_t entry : seq(options.formats.size()))
      options.workers->submit(
          pack(SweepTask{entry, session.getTarget().getSpec()}));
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
  if (options.workers)
    report.rows = collectRows(options, session.listener);
  else
    for (const SweepEntry &entry : options.formats)
      if (Error error = measure(session, entry, yardstick)
                            .moveInto(report.rows.emplace_back()))
        return blameFormat(entry, std::move(error));
  report.simulated = simulateBaselines(session, yardstick);
  report.dataPath = getPublicName(options.aliases, report.dataPath);
  return report;
}

static bool namesPage(StringRef path) {
  return path.ends_with_insensitive(".html") ||
         path.ends_with_insensitive(".htm");
}

Expected<eval::SweepReport> driver::sweep(const SweepOptions &options,
                                          const Listener &listener) {
  std::vector<std::string> warnings;
  const Listener keeper = keepWarnings(listener, options, warnings);
  Session session(options, keeper);
  if (Error error = session.open(/*saved=*/nullptr))
    return error;
  if (!options.outputPath.empty())
    if (Error error = checkOutputPath(options.outputPath, session))
      return error;
  if (!hasHostTwin(session.getTarget()))
    if (Error error = session.getTarget().checkRunsOnHost())
      return createStringError(toString(std::move(error)) +
                               "; sweep takes another machine's target only "
                               "under --arith posit in software");
  StageFiles noStages;
  if (Error error = session.import(noStages))
    return error;
  Expected<eval::SweepReport> report = measureAll(session, options);
  if (report && !options.outputPath.empty())
    if (Error error = replaceFile(options.outputPath,
                                  namesPage(options.outputPath)
                                      ? eval::formatHtml(*report, warnings)
                                      : eval::formatJson(*report)))
      return error;
  return report;
}

Expected<std::string> driver::answerSweepTask(SweepOptions options,
                                              StringRef bytes) {
  const auto task = unpack<SweepTask>(bytes);
  if (Error error = codegen::TargetRequest::parse(task.targetSpec)
                        .moveInto(options.target))
    return error;
  Listener listener;
  Session session(options, listener);
  if (Error error = session.open(/*saved=*/nullptr))
    return error;
  if (!hasHostTwin(session.getTarget()))
    if (Error error = session.getTarget().checkRunsOnHost())
      return error;
  StageFiles noStages;
  if (Error error = session.import(noStages))
    return error;
  Expected<eval::Runner &> reference = session.getReference();
  if (!reference)
    return reference.takeError();

  // The sweep itself has taken the steps so far, and heard their warnings.
  SweepAnswer answer;
  listener.warning = [&](const Twine &message) {
    answer.warnings.push_back(message.str());
  };
  eval::Yardstick yardstick(*reference, session.getSamples());
  const SweepEntry &entry = options.formats.at(task.entry);
  if (Error error = measure(session, entry, yardstick).moveInto(answer.row))
    return blameFormat(entry, std::move(error));
  return pack(answer);
}
