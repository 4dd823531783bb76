//===- Quantize.cpp - From an ONNX file to an output folder ---------------===//

#include "codegen/Library/Library.h"
#include "data/Messages.h"
#include "driver/Commands/Commands.h"
#include "driver/Compare/CompareBuild.h"
#include "driver/Compare/PageDetails.h"
#include "driver/Compare/Reporting.h"
#include "driver/Folder/OutputFolder.h"
#include "driver/Folder/PublicPaths.h"
#include "driver/Folder/StageFiles.h"
#include "driver/Model/BuiltLibrary.h"
#include "driver/Model/DataLoader.h"
#include "driver/Session/Entries.h"
#include "quantizer/Apply/Quantizer.h"
#include "quantizer/Plan/RoundedWeights.h"
#include "report/Diagnosis.h"
#include "report/Html/Page.h"
#include "report/Text.h"
#include "support/Host/Host.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

namespace {
/// The steps of one build, in order. Each uses what the earlier ones left.
class Build {
public:
  Build(const QuantizeOptions &options, const Listener &listener)
      : options(options),
        listener(keepWarnings(listener, options, details.warnings)),
        session(options, this->listener) {}

  Expected<Result> run();

private:
  Error openModel();
  Error prepareFolder();
  Error importModel();
  Error checkDecoder();
  Error makePlan();
  Error writeFiles(const codegen::CompiledModel &compiled);
  Error writeLibrary();
  Error writeTwin();
  Error linkHostBuild();
  Error finishSelftest();
  Error savePlan();
  Error compare();
  Error buildAndCompare();
  Error widenIfInaccurate();
  std::optional<std::vector<quantizer::Culprit>> findCulprits(bool hasFallen);
  Error checkAccuracy();
  Error checkMetric();
  Error writeReports();
  Error publish();

  /// The library that is compared: the target's own, or else its twin.
  FreshBuild getRunnable() {
    return {twin ? twin->manifest : manifest,
            twin ? twin->target : session.getTarget(),
            twin ? twin->folder.getPath() : folder->getStagingPath(), plan,
            hostBuild ? &*hostBuild : nullptr};
  }
  Expected<BuiltLibrary> loadRunnable() {
    const FreshBuild build = getRunnable();
    return BuiltLibrary::load(build.manifest, build.target, build.folder);
  }
  bool hasSavedPlan() const { return !options.planPath.empty(); }
  bool hasData() const { return !session.getDataPath().empty(); }

  const QuantizeOptions &options;
  report::Details details;
  const Listener listener;
  Session session;
  quantizer::Plan plan;
  /// That of the plan, in words.
  std::string preprocessing;
  std::unique_ptr<OutputFolder> folder;
  StageFiles stages;
  Manifest manifest;
  codegen::Extras extras;
  /// The library, until its selftest has the checksum that it must expect.
  std::optional<codegen::CompiledModel> pendingSelftest;
  /// For another machine's library: a build that gives its bits here.
  std::optional<eval::Runner> hostBuild;
  struct Twin {
    Manifest manifest;
    codegen::Target target;
    ScratchFolder folder;
  };
  std::optional<Twin> twin;
  codegen::Usage usage;
  report::Report report;
  Result result;
};
} // namespace

Error Build::openModel() {
  if (hasSavedPlan())
    if (Error error = readPlanFiles(options.planPath, listener).moveInto(plan))
      return error;
  if (Error error = describePreprocessing(plan.model.preprocessing).takeError())
    return eval::addContext(options.planPath, std::move(error));
  if (Error error = session.open(hasSavedPlan() ? &plan : nullptr))
    return error;
  for (const codegen::Package package : options.packages)
    if (Error error = codegen::checkPackage(package, session.getTarget()))
      return error;
  plan.model = session.getRecord();
  if (Error error = describePreprocessing(plan.model.preprocessing)
                        .moveInto(preprocessing))
    return error;
  if (!options.name.empty())
    plan.name = options.name;
  else if (codegen::isSystemHeader(plan.name))
    plan.name = codegen::deriveLibraryName(plan.name);
  if (plan.name.empty())
    plan.name = codegen::deriveLibraryName(options.modelPath);
  if (codegen::isSystemLibrary(plan.name))
    listener.warning("lib" + plan.name +
                     ".a has the name of a system library; link it by its "
                     "path, and not with -L");
  return codegen::checkLibraryName(plan.name);
}

/// `out/` and `.` have no last name to extend.
static Path getNearestFolder(Path folder) {
  while (!folder.has_filename() && folder.has_relative_path())
    folder = folder.parent_path();
  std::error_code ignored;
  if (folder.filename() == "." || folder.filename() == "..")
    folder = weakly_canonical(absolute(folder, ignored), ignored);
  return folder += ".nearest";
}

Error Build::prepareFolder() {
  result.outputFolder = options.outputFolder.empty() ? plan.name + ".posit"
                                                     : options.outputFolder;
  BuildInputs inputs{session.listInputs(), options.planPath};
  if (hasSavedPlan())
    append_values(inputs.files, inputs.plan,
                  inputs.plan.parent_path() /
                      quantizer::roundedWeightsFileName.str());
  if (Error error = OutputFolder::create(result.outputFolder, inputs, listener)
                        .moveInto(folder))
    return error;
  if (Error error = OutputFolder::recover(getNearestFolder(result.outputFolder),
                                          listener))
    return error;
  return stages.open(options.stages, folder->getStagingPath(), plan.name);
}

Error Build::checkDecoder() {
  const EntryOptions &entries = options.entries;
  if (entries.selftest || !entries.bytes.empty() || !entries.raw.empty())
    return createStringError("--selftest, --uint8-input and --raw do not apply "
                             "to a decoder");
  if (Error error = session.getReference().takeError())
    return error;
  return checkBudgetApplies(session);
}

Error Build::importModel() {
  if (Error error = session.import(&stages))
    return error;
  plan.model.bounds = session.getRecord().bounds;
  if (quantizer::migratePlan(session.getNetwork().getModule(), plan))
    listener.warning("the plan was made for other kernels than this version "
                     "makes of its model; the tensors that it lacks stay fp32 "
                     "until you calibrate again");
  if (session.getNetwork().isDecoder())
    return checkDecoder();
  if (Error error =
          chooseExtras(options.entries, session.getNetwork().getSignature(),
                       session.getTarget())
              .moveInto(extras))
    return error;
  return checkBudgetApplies(session);
}

/// The quantizer leaves a note where it cannot use the posits asked for.
static void warnOfKeptTensors(const quantizer::Plan &plan,
                              const quantizer::Request &request,
                              const Listener &listener) {
  const auto kept = to_vector(make_pointer_range(
      make_filter_range(plan.tensors, [&](const quantizer::TensorPlan &tensor) {
        const quantizer::FormatRequest &asked =
            tensor.kind == quantizer::TensorKind::Weight ? request.weights
                                                         : request.activations;
        return asked.kind == quantizer::FormatRequest::Kind::Posit &&
               StringRef(tensor.note).starts_with(quantizer::keptNotePrefix);
      })));
  if (kept.empty())
    return;
  std::string message = "tensor '" + kept[0]->name + "' " + kept[0]->note;
  if (kept.size() > 1)
    message += formatv("; plan.json notes {0} more", kept.size() - 1);
  listener.warning(message);
}

Error Build::makePlan() {
  if (hasSavedPlan())
    return Error::success();
  Expected<quantizer::Plan> chosen = session.choosePlan(options.request);
  if (!chosen)
    return chosen.takeError();
  chosen->name = plan.name;
  plan = std::move(*chosen);
  session.dropOutliers();
  warnOfKeptTensors(plan, options.request, listener);
  return Error::success();
}

Error Build::writeFiles(const codegen::CompiledModel &compiled) {
  const std::string staging = folder->getStagingPath().string();
  if (Error error = codegen::writeLibrary(compiled, staging, preprocessing))
    return error;
  for (const codegen::Package package : options.packages)
    if (Error error = codegen::writePackage(package, compiled, staging))
      return error;
  return Error::success();
}

Error Build::writeLibrary() {
  const codegen::Target &target = session.getTarget();
  Network &network = session.getNetwork();
  listener.progress("compiling for " + target.name);
  if (options.entries.selftest)
    if (Error error = addSelftest(extras, session))
      return error;
  extras.arenaLimit = options.request.budget.maxRam;
  auto compiled = network.compile(plan, &stages, extras);
  if (!compiled)
    return compiled.takeError();
  manifest = {.name = plan.name,
              .target = target.name,
              .triple = target.triple,
              .cpu = target.cpu,
              .features = target.features,
              .targetSpec = target.getSpec(),
              .threads = target.getThreads(),
              .signature = network.getSignature(),
              .states = plan.model.states,
              .preprocessing = plan.model.preprocessing,
              .footprint = network.getFootprint(*compiled),
              .work = network.estimateWork(),
              .layers = computeChecksum(network.getLayers(plan)),
              .kernels = network.describeKernels(plan, *compiled),
              .byteInputs = options.entries.bytes,
              .calibration = session.summarizeCalibration(),
              .table = session.getTableForm(),
              .files = {}};
  usage = codegen::describeUsage(*compiled);
  addLayout(details, network, plan, *compiled);
  if (Error error = stages.close())
    return error;
  if (options.entries.selftest)
    pendingSelftest = *compiled;
  return writeFiles(*compiled);
}

Error Build::writeTwin() {
  const codegen::Target target = findRunnableTwin(session.getTarget());
  if (target.triple == session.getTarget().triple)
    return Error::success();
  listener.progress("compiling the same plan for " + target.name);
  Network &network = session.getNetwork();
  auto compiled = network.compileFor(target, plan, nullptr, extras);
  if (!compiled)
    return compiled.takeError();
  Expected<ScratchFolder> scratch = ScratchFolder::create();
  if (!scratch)
    return scratch.takeError();
  twin = {manifest, target, std::move(*scratch)};
  twin->manifest.footprint = network.getFootprint(*compiled);
  return codegen::writeLibrary(*compiled, twin->folder.getPath().string());
}

Error Build::linkHostBuild() {
  const codegen::Target &target = getRunnable().target;
  if (!hasBitExactHostBuild(target) ||
      (!pendingSelftest &&
       (target.isSource || errorToBool(checkCanRun(target)))))
    return Error::success();
  listener.progress("compiling the same plan for the host");
  return session.getNetwork().buildForHost(plan).moveInto(hostBuild);
}

Error Build::finishSelftest() {
  if (!pendingSelftest)
    return Error::success();
  std::optional<BuiltLibrary> library;
  if (!hostBuild)
    if (Error error = loadRunnable().moveInto(library))
      return createStringError("--selftest has to run the library: " +
                               toString(std::move(error)));
  if (Error error = completeSelftest(
          *pendingSelftest,
          (hostBuild ? *hostBuild : library->runner).getExecutable()))
    return error;
  return writeFiles(*std::exchange(pendingSelftest, std::nullopt));
}

Error Build::savePlan() {
  if (Error error = writePlanFiles(plan, folder->getStagingPath()))
    return error;
  // The comparison needs the most memory, and none of the codes.
  if (!hasData())
    for (quantizer::TensorPlan &tensor : plan.tensors)
      tensor.rounded.reset();
  return Error::success();
}

Error Build::compare() {
  report = startReport(manifest, plan);
  report.usage = usage;
  report.twin = twin ? twin->target.name : "";
  Error error = compareBuild(report, session, getRunnable());
  hostBuild.reset();
  return error;
}

Error Build::buildAndCompare() {
  for (auto step :
       {&Build::writeLibrary, &Build::writeTwin, &Build::linkHostBuild,
        &Build::finishSelftest, &Build::savePlan, &Build::compare})
    if (Error error = (this->*step)())
      return error;
  return Error::success();
}

/// If a default plan loses accuracy on samples that calibration did not see,
/// chooses again with those samples too.
Error Build::widenIfInaccurate() {
  const quantizer::Request &request = options.request;
  const quantizer::FormatRequest automatic;
  if (hasSavedPlan() || !hasData() || request.weights != automatic ||
      request.activations != automatic || request.budget.limitsAccuracy() ||
      request.budget.limitsSize() || report::findSymptom(report).empty())
    return Error::success();
  Expected<quantizer::Plan> widened =
      session.choosePlan(options.request, /*includesEvaluation=*/true);
  if (!widened)
    return widened.takeError();
  if (widened->tensors == plan.tensors)
    return Error::success();
  plan.tensors = std::move(widened->tensors);
  std::error_code ignored;
  remove(folder->getStagingPath() / quantizer::roundedWeightsFileName.str(),
         ignored);
  if (Error error = stages.open(
          {options.stages.lower_bound(Stage::Quantized), options.stages.end()},
          folder->getStagingPath(), plan.name))
    return error;
  if (Error error = buildAndCompare())
    return error;
  report.dataChoseWidths = true;
  return Error::success();
}

std::optional<std::vector<quantizer::Culprit>>
Build::findCulprits(bool hasFallen) {
  if (!hasData())
    return std::nullopt;
  if (!usesPosits(plan))
    return std::vector<quantizer::Culprit>();
  listener.progress(hasFallen ? "looking for the tensors at fault"
                              : "measuring each tensor's share of the error");
  auto culprits =
      session.getPlanning().findCulprits(plan, session.getSamples(), hasFallen);
  if (culprits)
    return std::move(*culprits);
  // Missing advice must not fail a finished build.
  listener.warning("the measuring of each tensor's error failed: " +
                   toString(culprits.takeError()));
  return std::nullopt;
}

Error Build::checkAccuracy() {
  report.budgets = checkBudget(options.request.budget, report);
  const std::string symptom = report::findSymptom(report);
  const bool hasFallen = !symptom.empty() && usesPosits(plan);
  if (hasFallen && describeMisses(report.budgets).empty())
    listener.warning("accuracy fell: " + symptom);
  const auto culprits = findCulprits(hasFallen);
  if (culprits)
    report.sensitivity = report::listSensitivity(plan, *culprits);
  if (!hasFallen)
    return Error::success();
  if (culprits && !hasSavedPlan()) {
    report.diagnosis = report::diagnose(symptom, *culprits,
                                        session.limitToTarget(options.request));
    return Error::success();
  }
  report.diagnosis = {symptom};
  report.diagnosis->advice =
      hasData() && !hasSavedPlan()
          ? "The tensors at fault are not known."
          : "To find the tensors at fault, build with no --plan.";
  return Error::success();
}

Error Build::checkMetric() {
  const std::optional<double> &limit = options.request.budget.minMetric;
  if (!limit)
    return Error::success();
  listener.progress("scoring the library");
  auto library = loadRunnable();
  if (!library)
    return library.takeError();
  const double score = options.metric(library->runner);
  report.budgets.push_back({"min_metric", "", *limit, score, score >= *limit});
  return Error::success();
}

Error Build::writeReports() {
  report.dataPath = getPublicName(report.dataPath);
  report.whySkipped = hidePaths(options, report.whySkipped);
  const Path &staging = folder->getStagingPath();
  if (Error error =
          writeFile(staging / "report.json", report::formatJson(report)))
    return error;
  addTensors(details, session, plan);
  return writeFile(staging / "report.html",
                   report::formatHtml(report, details));
}

Error Build::publish() {
  const std::string misses = describeMisses(report.budgets);
  const Path nearest = getNearestFolder(result.outputFolder);
  if (options.modelAlias.empty())
    manifest.model = ModelLocation::record(
        misses.empty() ? Path(result.outputFolder) : nearest, options.modelPath,
        plan.model.hash);
  if (misses.empty())
    return folder->commit(manifest);
  if (Error error = folder->commitTo(nearest, manifest))
    return createStringError(misses + "; " + toString(std::move(error)));
  result.missedBudgets = formatv(
      "a budget is missed: {0}\n{1} is in '{2}', and '{3}' is left as it was",
      misses, hasSavedPlan() ? "The plan's build" : "The nearest plan's build",
      nearest.string(), result.outputFolder);
  result.outputFolder = nearest.string();
  return Error::success();
}

Expected<Result> Build::run() {
  for (auto step :
       {&Build::openModel, &Build::prepareFolder, &Build::importModel,
        &Build::makePlan, &Build::buildAndCompare, &Build::widenIfInaccurate,
        &Build::checkAccuracy, &Build::checkMetric, &Build::writeReports,
        &Build::publish})
    if (Error error = (this->*step)())
      return error;
  result.json = report::formatJson(report);
  result.text =
      report::formatSummary(report, result.outputFolder, options.isVerbose);
  return std::move(result);
}

Expected<Result> driver::execute(const QuantizeOptions &options,
                                 const Listener &listener) {
  // A board's framework has no use for the host's code.
  QuantizeOptions completed = options;
  codegen::TargetRequest &target = completed.target;
  if ((target.name + target.triple).empty() &&
      any_of(options.packages, [](codegen::Package package) {
        return package != codegen::Package::CMake;
      }))
    target.name = "c99";
  return Build(completed, listener).run();
}
