//===- Evaluate.cpp - Compares a built library with FP32 ------------------===//

#include "driver/Compare/Reporting.h"
#include "driver/Folder/PublicPaths.h"
#include "driver/Folder/StageFiles.h"
#include "driver/Model/BuiltLibrary.h"
#include "driver/Model/Network.h"
#include "driver/Options/Options.h"
#include "driver/Workers/Shards.h"
#include "eval/SampleError.h"
#include "report/Diagnosis.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

/// Imports the model of `plan` again.
static Expected<std::unique_ptr<Network>>
importModel(const EvaluateOptions &options, const Manifest &manifest,
            const quantizer::Plan &plan) {
  const std::string &path = options.modelPath;
  auto advise = [&](Error error) {
    if (!path.empty())
      return error;
    return createStringError(toString(std::move(error)) +
                             "; give the original model's path with --model");
  };
  auto model = importer::OnnxModel::load(
      path.empty() ? manifest.model.findModel(options.folder, plan.model)
                   : path,
      plan.model.outputs);
  if (!model)
    return advise(model.takeError());
  if (Error error = plan.checkModel(model->computeHash()))
    return advise(std::move(error));
  StageFiles noStages;
  return Network::import(*model, plan.model, noStages);
}

static Expected<quantizer::Plan> readBuiltPlan(const Manifest &manifest,
                                               const Path &folder) {
  if (Error error = manifest.checkFile(folder, planFileName))
    return error;
  return quantizer::readPlanWithoutCodes((folder / planFileName).string());
}

namespace {
/// The FP32 build that a library is compared with.
struct Reference {
  std::unique_ptr<Network> network;
  /// The network's.
  eval::Runner *runner;
  std::vector<eval::Layer> layers;
  codegen::Target target;
};
} // namespace

static Expected<Reference> buildReference(const EvaluateOptions &options,
                                          const BuiltLibrary &library,
                                          const quantizer::Plan &plan) {
  const Manifest &manifest = library.manifest;
  auto network = importModel(options, manifest, plan);
  if (!network)
    return network.takeError();
  std::vector<eval::Layer> layers = (*network)->getLayers(plan);
  if ((*network)->getSignature() != manifest.signature)
    return createStringError(
        "'" + options.folder +
        "' has other inputs or outputs than this version "
        "of posit-quantize finds in its model; build again");
  // Another version may have made other kernels, whose outputs still compare.
  if (computeChecksum(layers) != manifest.layers)
    layers.clear();
  Expected<codegen::Target> target =
      codegen::Target::lookup(manifest.targetSpec);
  if (!target)
    return target.takeError();
  Expected<eval::Runner &> reference = (*network)->getReference(*target);
  if (!reference)
    return reference.takeError();
  library.describeLayers(layers);
  return Reference{std::move(*network), &*reference, std::move(layers),
                   std::move(*target)};
}

static void warnOfFall(eval::Report &report, const Listener &listener) {
  const std::string symptom = eval::findSymptom(report);
  if (symptom.empty())
    return;
  listener.warning("accuracy fell: " + symptom);
  report.diagnosis = {.symptom = symptom,
                      .advice = "To find the tensors at fault, build again "
                                "with this data as --eval."};
}

Expected<eval::Report> driver::evaluate(const EvaluateOptions &options,
                                        const Listener &listener) {
  Expected<BuiltLibrary> library = BuiltLibrary::open(options.folder);
  if (!library)
    return library.takeError();
  const Manifest &manifest = library->manifest;
  Expected<quantizer::Plan> plan = readBuiltPlan(manifest, options.folder);
  if (!plan)
    return plan.takeError();
  auto samples = openSamples(options.dataPath, manifest, options.data,
                             /*readLabels=*/true, listener);
  if (!samples)
    return samples.takeError();

  const CalibrationSummary &calibration = manifest.calibration;
  Expected<eval::DataRole> role =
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
  Expected<Reference> reference = buildReference(options, *library, *plan);
  if (!reference)
    return reference.takeError();

  eval::Report report = startReport(manifest, *plan);
  if (!options.modelPath.empty())
    report.modelPath = getPublicName(options.aliases, options.modelPath);
  report.dataPath = options.dataPath;
  report.dataRole = *role;
  if (library->emulator)
    report.emulation = {reference->target.emulator.program.str(),
                        (*samples)->size(), (*samples)->size()};
  if (options.workers) {
    if (Error error =
            compareInShards(*reference->runner, reference->layers, **samples,
                            options.dataPath, *options.workers, listener)
                .moveInto(report.comparison))
      return eval::blameFile(options.dataPath, std::move(error));
    warnOfFindings(*report.comparison, listener);
  } else if (Error error =
                 addComparison(report, *reference->runner, library->runner,
                               reference->layers, **samples, listener)) {
    return error;
  }
  report.dataPath = getPublicName(options.aliases, options.dataPath);
  warnOfFall(report, listener);
  return report;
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
  Expected<BuiltLibrary> library = BuiltLibrary::open(options.folder);
  if (!library)
    return library.takeError();
  auto plan = readBuiltPlan(library->manifest, options.folder);
  if (!plan)
    return plan.takeError();
  Expected<Reference> reference = buildReference(options, *library, *plan);
  if (!reference)
    return reference.takeError();
  return [library = std::move(*library),
          reference = std::move(*reference)](StringRef task) mutable {
    return runShard(*reference.runner, library.runner, reference.layers, task);
  };
}
