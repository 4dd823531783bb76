//===- Evaluate.cpp - Compares a built library with FP32 ------------------===//

#include "tools/driver/BuiltLibrary.h"
#include "tools/driver/Driver.h"
#include "tools/driver/Network.h"
#include "tools/driver/Reporting.h"
#include "tools/driver/StageFiles.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

/// Imports the model of `plan` again, from `path` if that is given.
static Expected<std::unique_ptr<Network>>
importModel(const quantizer::Plan &plan, StringRef path) {
  auto advise = [&](Error error) {
    if (!path.empty())
      return error;
    return createStringError(toString(std::move(error)) +
                             "; give the original model's path with --model");
  };
  auto model = importer::OnnxModel::load(path.empty() ? plan.model.path : path,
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

  Expected<eval::DataRole> role =
      reviewData(**samples, options.dataPath, manifest.signature,
                 manifest.states, manifest.calibration, listener);
  if (!role)
    return role.takeError();

  listener.progress("compiling the FP32 reference");
  auto network = importModel(*plan, options.modelPath);
  if (!network)
    return network.takeError();
  const std::vector<eval::Layer> layers = (*network)->getLayers(*plan);
  if ((*network)->getSignature() != manifest.signature ||
      computeChecksum(layers) != manifest.layers)
    return createStringError("'" + options.folder +
                             "' has other kernels than this version of "
                             "posit-quantize makes of its model; build again");
  Expected<codegen::Target> target =
      codegen::Target::lookup(manifest.targetSpec);
  if (!target)
    return target.takeError();
  Expected<eval::Runner &> reference = (*network)->getReference(*target);
  if (!reference)
    return reference.takeError();

  eval::Report report = startReport(manifest, *plan);
  if (!options.modelPath.empty())
    report.modelPath = options.modelPath;
  report.dataPath = options.dataPath;
  report.dataRole = *role;
  library->describeLayers(layers);
  if (library->emulator)
    report.emulation = {target->emulator.program.str(), (*samples)->size(),
                        (*samples)->size()};
  if (Error error = addComparison(report, *reference, library->runner, layers,
                                  **samples, listener))
    return error;
  return report;
}
