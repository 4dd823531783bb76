//===- Evaluate.cpp - Compares a built library with FP32 ------------------===//

#include "driver/Commands/Commands.h"
#include "driver/Compare/Reporting.h"
#include "driver/Folder/PublicPaths.h"
#include "driver/Model/BuiltLibrary.h"
#include "driver/Model/Network.h"
#include "driver/Session/Session.h"
#include "driver/Workers/Shards.h"
#include "eval/SampleError.h"
#include "report/Diagnosis.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

static Expected<quantizer::Plan> readBuiltPlan(const Manifest &manifest,
                                               const Path &folder) {
  if (Error error = manifest.checkFile(folder, planFileName))
    return error;
  return quantizer::readPlanWithoutCodes((folder / planFileName).string());
}

namespace {
/// A built library, and the FP32 build that it is compared with.
struct Evaluation {
  static Expected<Evaluation> open(const Path &folder);
  Error buildReference(const EvaluateOptions &options);

  BuiltLibrary library;
  quantizer::Plan plan;
  std::unique_ptr<Network> network = nullptr;
  /// Empty if the two builds have different kernels.
  std::vector<eval::Layer> layers = {};

  eval::Runner &getReference() const {
    return cantFail(network->getReference());
  }
};
} // namespace

Expected<Evaluation> Evaluation::open(const Path &folder) {
  Expected<BuiltLibrary> library = BuiltLibrary::open(folder);
  if (!library)
    return library.takeError();
  Expected<quantizer::Plan> plan = readBuiltPlan(library->manifest, folder);
  if (!plan)
    return plan.takeError();
  return Evaluation{std::move(*library), std::move(*plan)};
}

Error Evaluation::buildReference(const EvaluateOptions &options) {
  const Manifest &manifest = library.manifest;
  if (Error error = importBuiltModel(options, manifest, plan, library.target)
                        .moveInto(network))
    return error;
  layers = network->getLayers(plan);
  // Another version may have made other kernels, whose outputs still compare.
  // QEMU also needs their sizes from the manifest.
  if (computeChecksum(layers) != manifest.layers || network->isDecoder() ||
      (library.emulator && manifest.kernels.empty()))
    layers.clear();
  network->judge(library.runner);
  return network->getReference().takeError();
}

static void warnOfAccuracyLoss(report::Report &report,
                               const Listener &listener) {
  const std::string symptom = report::findSymptom(report);
  if (symptom.empty())
    return;
  listener.warning("accuracy fell: " + symptom);
  report.diagnosis = {.symptom = symptom,
                      .advice = "To find the tensors at fault, build again "
                                "with this data as --eval."};
}

Expected<Result> driver::execute(const EvaluateOptions &options,
                                 const Listener &listener) {
  Expected<Evaluation> evaluation = Evaluation::open(options.folder);
  if (!evaluation)
    return evaluation.takeError();
  BuiltLibrary &library = evaluation->library;
  const Manifest &manifest = library.manifest;
  auto samples = openSamples(options, manifest,
                             /*readLabels=*/true, listener);
  if (!samples)
    return samples.takeError();

  const CalibrationSummary &calibration = manifest.calibration;
  Expected<report::DataRole> role =
      reviewData(**samples, options.dataPath, manifest.signature,
                 manifest.states, {.ranges = calibration.ranges}, listener);
  if (!role)
    return role.takeError();
  if (calibration.samples == (*samples)->size() &&
      getLastName(calibration.file) == getLastName(options.dataPath))
    listener.warning(
        options.dataPath +
        ": the calibration data had this name and as many "
        "samples; if it is the same, the figures are not held out");

  listener.progress("compiling the FP32 reference");
  if (Error error = evaluation->buildReference(options))
    return error;

  *samples = evaluation->network->completeSizes(std::move(*samples));
  report::Report report = startReport(manifest, evaluation->plan);
  if (!options.modelPath.empty())
    report.modelPath = getModelName(options);
  report.dataPath = options.dataPath;
  report.dataRole = *role;
  if (library.emulator)
    report.emulation = {library.target.emulator.program.str(),
                        (*samples)->size(), (*samples)->size()};
  if (options.workers) {
    if (Error error =
            compareInShards(evaluation->getReference(), evaluation->layers,
                            **samples, options.dataPath, *options.workers,
                            listener)
                .moveInto(report.comparison))
      return eval::blameFile(options.dataPath, std::move(error));
    warnOfFindings(*report.comparison, listener);
  } else if (Error error = addComparison(report, evaluation->getReference(),
                                         library.runner, evaluation->layers,
                                         **samples, listener)) {
    return error;
  }
  report.dataPath = getPublicName(options.dataPath);
  warnOfAccuracyLoss(report, listener);
  return Result{
      report::formatJson(report),
      report::formatText(report) +
          "\nThese figures are held out only if calibration did not see the "
          "samples. The\nfolder keeps no trace of those, so that is not "
          "checked.\n"};
}

Expected<std::string> driver::findModel(const std::string &folder) {
  Expected<Manifest> manifest = Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  Expected<quantizer::Plan> plan = readBuiltPlan(*manifest, folder);
  if (!plan)
    return plan.takeError();
  return manifest->model.findModel(folder, plan->model);
}

Expected<ShardWorker> driver::startShardWorker(const EvaluateOptions &options) {
  Expected<Evaluation> evaluation = Evaluation::open(options.folder);
  if (!evaluation)
    return evaluation.takeError();
  if (Error error = evaluation->buildReference(options))
    return error;
  return [own = std::move(*evaluation)](StringRef task) mutable {
    return runShard(own.getReference(), own.library.runner, own.layers, task);
  };
}
