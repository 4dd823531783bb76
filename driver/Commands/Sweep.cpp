//===- Sweep.cpp - Many formats from one calibration ----------------------===//

#include "driver/Commands/Commands.h"
#include "driver/Compare/CompareBuild.h"
#include "driver/Compare/PageDetails.h"
#include "driver/Compare/Reporting.h"
#include "driver/Folder/Overwriting.h"
#include "driver/Folder/PublicPaths.h"
#include "driver/Folder/StagingFolder.h"
#include "driver/Workers/Tasks.h"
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

static Expected<report::SweepRow>
measure(Session &session, const SweepEntry &entry, eval::Yardstick &yardstick) {
  quantizer::Request request = session.options.request;
  request.weights = entry.weights;
  request.activations = entry.activations;
  Expected<quantizer::Plan> plan = session.choosePlan(request);
  if (!plan)
    return plan.takeError();

  session.listener.progress("compiling and running " + entry.name);
  Network &network = session.getNetwork();
  auto compiled = network.compile(*plan);
  if (!compiled)
    return compiled.takeError();

  Expected<eval::Runner> library = runsOnHost(network.getTarget())
                                       ? network.link(*compiled)
                                       : network.buildForHost(*plan);
  if (!library)
    return library.takeError();
  Expected<eval::Accuracy> accuracy = yardstick.measure(*library);
  if (!accuracy)
    return accuracy.takeError();
  return report::SweepRow{entry.name, report::Storage::of(*plan),
                          network.getFootprint(*compiled),
                          std::move(*accuracy)};
}

static Error blameFormat(const SweepEntry &entry, Error error) {
  return createStringError("format " + entry.name + ": " +
                           toString(std::move(error)));
}

static std::vector<report::SweepRow> collectRows(const SweepOptions &options,
                                                 const Listener &listener) {
  std::vector<report::SweepRow> rows;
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

static Expected<report::SweepReport> measureAll(Session &session,
                                                const SweepOptions &options) {
  if (options.workers)
    for (const size_t entry : seq(options.formats.size()))
      options.workers->submit(
          pack(SweepTask{entry, session.getTarget().getSpec()}));
  report::SweepReport report;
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
  report.simulated =
      simulateBaselines(session, yardstick, quantizer::listAllBaselines());
  report.dataPath = getPublicName(report.dataPath);
  return report;
}

static bool namesPage(StringRef path) {
  return path.ends_with_insensitive(".html") ||
         path.ends_with_insensitive(".htm");
}

static Error openSession(Session &session, const std::string &outputPath) {
  if (Error error = session.open(/*saved=*/nullptr))
    return error;
  if (!outputPath.empty())
    if (Error error = checkOutputPath(outputPath, session))
      return error;
  if (!hasBitExactHostBuild(session.getTarget()))
    if (Error error = session.getTarget().checkRunsOnHost())
      return createStringError(toString(std::move(error)) +
                               "; sweep takes another machine's target only "
                               "under --arith posit in software");
  return session.import();
}

Expected<Result> driver::execute(const SweepOptions &options,
                                 const Listener &listener) {
  std::vector<std::string> warnings;
  const Listener keeper = keepWarnings(listener, options, warnings);
  Session session(options, keeper);
  if (Error error = openSession(session, options.outputPath))
    return error;
  Expected<report::SweepReport> report = measureAll(session, options);
  if (!report)
    return report.takeError();
  Result result{report::formatJson(*report), report::formatText(*report)};
  if (!options.outputPath.empty())
    if (Error error = replaceFile(options.outputPath,
                                  namesPage(options.outputPath)
                                      ? report::formatHtml(*report, warnings)
                                      : result.json))
      return error;
  return result;
}

Expected<std::string> driver::answerSweepTask(SweepOptions options,
                                              StringRef bytes) {
  const auto task = unpack<SweepTask>(bytes);
  if (Error error = codegen::TargetRequest::parse(task.targetSpec)
                        .moveInto(options.target))
    return error;
  Listener listener;
  Session session(options, listener);
  if (Error error = openSession(session, /*outputPath=*/""))
    return error;
  Expected<eval::Runner &> reference = session.getReference();
  if (!reference)
    return reference.takeError();

  // The sweep itself has taken the steps so far, and shown their warnings.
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
