//===- Quantize.cpp - From an ONNX file to an output folder ---------------===//

#include "codegen/Library/Library.h"
#include "eval/Data/Dataset.h"
#include "eval/Data/Synthetic.h"
#include "eval/SampleError.h"
#include "eval/Text.h"
#include "quantizer/RoundedWeights.h"
#include "tools/driver/BuiltLibrary.h"
#include "tools/driver/Driver.h"
#include "tools/driver/Network.h"
#include "tools/driver/OutputFolder.h"
#include "tools/driver/PlanFiles.h"
#include "tools/driver/Planning.h"
#include "tools/driver/Reporting.h"
#include "tools/driver/StageFiles.h"
#include "tools/driver/States.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

static constexpr int64_t syntheticSamples = 16;

namespace {
/// The steps of one build, in order. Each uses what the earlier ones left.
class Build {
public:
  Build(const QuantizeOptions &options, const Listener &listener)
      : options(options), listener(listener) {}

  Expected<QuantizeResult> run();

private:
  Error startPlan();
  Error loadModel();
  Error openData();
  Error prepareFolder();
  Error importModel();
  Error bindSamples();
  Error makePlan();
  Error writeLibrary();
  Error savePlan();
  Error compare();
  Error publish();

  bool hasSavedPlan() const { return !options.planPath.empty(); }

  const QuantizeOptions &options;
  const Listener &listener;
  codegen::Target target;
  std::optional<importer::OnnxModel> model;
  quantizer::Plan plan;
  std::optional<eval::Dataset> calibrationData;
  std::optional<eval::Dataset> evaluationData;
  std::unique_ptr<OutputFolder> folder;
  StageFiles stages;
  std::unique_ptr<Network> network;
  std::optional<Planning> planning;
  std::unique_ptr<eval::SampleSource> comparisonSamples;
  Manifest manifest;
  QuantizeResult result;
};
} // namespace

/// A plan fixes the network, so options may only repeat what it records.
static Error checkOptions(const QuantizeOptions &options,
                          const quantizer::ModelRecord &record) {
  auto differ = [](StringRef names) {
    return createStringError("the plan was made with another " + names +
                             "; leave them out to use its own");
  };
  if (!std::ranges::includes(record.dims, options.pins.dims) ||
      !std::ranges::includes(record.shapes, options.pins.shapes) ||
      !std::ranges::includes(record.constants, options.pins.constants))
    return differ("--dim, --shape or --const");
  if ((!options.outputs.empty() && options.outputs != record.outputs) ||
      !std::ranges::includes(record.states, options.states))
    return differ("--outputs or --state");
  return Error::success();
}

Error Build::startPlan() {
  if (!hasSavedPlan()) {
    plan.model.outputs = options.outputs;
    plan.model.states = options.states;
    return Error::success();
  }
  if (Error error = quantizer::readPlan(options.planPath, listener.warning)
                        .moveInto(plan))
    return error;
  return checkOptions(options, plan.model);
}

Error Build::loadModel() {
  if (Error error = codegen::Target::lookup(options.target).moveInto(target))
    return error;
  if (Error error =
          importer::OnnxModel::load(options.modelPath, plan.model.outputs)
              .moveInto(model))
    return error;
  const std::string hash = model->computeHash();
  if (hasSavedPlan())
    if (Error error = plan.checkModel(hash))
      return error;
  if (Error error = checkStateInputs(model->getInputs(), plan.model.states))
    return error;
  std::error_code code;
  plan.model.path = std::filesystem::canonical(options.modelPath, code);
  if (code)
    plan.model.path = options.modelPath;
  plan.model.hash = hash;
  if (!options.name.empty())
    plan.name = options.name;
  if (plan.name.empty())
    plan.name = codegen::deriveLibraryName(options.modelPath);
  return codegen::checkLibraryName(plan.name);
}

Error Build::openData() {
  importer::ImportOptions pins =
      hasSavedPlan() ? getPins(plan.model) : options.pins;
  auto open = [&](StringRef path, std::optional<eval::Dataset> &data) -> Error {
    if (path.empty())
      return Error::success();
    if (Error error =
            eval::Dataset::open(path, plan.model.states).moveInto(data))
      return error;
    if (hasSavedPlan())
      return Error::success();
    return data->pinShapes(model->getInputs(), pins).moveInto(pins);
  };
  if (Error error = open(options.calibrationPath, calibrationData))
    return error;
  if (Error error = open(options.evaluationPath, evaluationData))
    return error;
  plan.model.dims = pins.dims;
  plan.model.shapes = pins.shapes;
  plan.model.constants = pins.constants;
  return Error::success();
}

Error Build::prepareFolder() {
  result.outputFolder = options.outputFolder.empty() ? plan.name + ".posit"
                                                     : options.outputFolder;
  if (Error error = OutputFolder::create(result.outputFolder).moveInto(folder))
    return error;
  folder->allowReplacing(options.planPath);
  // A plan under another name would stay, and so must its codes.
  if (Path path = options.planPath; path.filename() == planFileName)
    folder->allowReplacing(
        path.replace_filename(quantizer::roundedWeightsFileName.str()));
  return stages.open(options.stages, folder->getStagingPath(), plan.name);
}

Error Build::importModel() {
  listener.progress("importing " + options.modelPath);
  return Network::import(*model, plan.model, stages).moveInto(network);
}

/// Before the slow steps, so that data that does not fit is refused at once.
Error Build::bindSamples() {
  const Signature signature = network->getSignature();
  if (calibrationData)
    if (Error error = calibrationData->bind(signature, {.readLabels = false})
                          .moveInto(comparisonSamples))
      return error;
  if (evaluationData)
    return evaluationData->bind(signature).moveInto(comparisonSamples);
  if (!comparisonSamples)
    comparisonSamples = eval::makeSyntheticSamples(
        signature, syntheticSamples, /*seed=*/0, plan.model.states);
  return Error::success();
}

/// The quantizer leaves a note where it cannot use the posits asked for.
static void warnOfFloatTensors(const quantizer::Plan &plan,
                               const Listener &listener) {
  const auto kept = to_vector(make_pointer_range(
      make_filter_range(plan.tensors, [](const quantizer::TensorPlan &tensor) {
        return !tensor.assignment && !tensor.note.empty();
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
  if (!calibrationData &&
      options.request.activations.kind == quantizer::FormatRequest::Kind::Posit)
    listener.warning("with no --calib, the scales of activations are not "
                     "fitted to data, which costs most in narrow formats");
  planning.emplace(*network, target,
                   calibrationData ? &*calibrationData : nullptr,
                   options.calibrationPath, listener);
  Expected<quantizer::Plan> chosen = planning->choosePlan(options.request);
  if (!chosen)
    return chosen.takeError();
  chosen->name = plan.name;
  chosen->model = plan.model;
  plan = std::move(*chosen);
  warnOfFloatTensors(plan, listener);
  return Error::success();
}

Error Build::writeLibrary() {
  listener.progress("compiling for " + target.name);
  auto compiled = network->compile(plan, target, stages);
  if (!compiled)
    return compiled.takeError();
  manifest = {.name = plan.name,
              .target = target.name,
              .triple = target.triple,
              .cpu = target.cpu,
              .features = target.features,
              .signature = compiled->signature,
              .states = plan.model.states,
              .footprint = {.weightBytes =
                                static_cast<int64_t>(compiled->weights.size()),
                            .fp32WeightBytes = network->getWeightBytes(),
                            .arenaBytes = compiled->arenaBytes,
                            .arenaLowerBound = compiled->arenaLowerBound},
              .layers = computeChecksum(network->getLayers(plan)),
              .files = {}};
  if (Error error = stages.close())
    return error;
  return codegen::writeLibrary(*compiled, folder->getStagingPath().string());
}

Error Build::savePlan() {
  if (Error error = writePlanFiles(plan, folder->getStagingPath()))
    return error;
  // The comparison needs the most memory, and none of the codes.
  for (quantizer::TensorPlan &tensor : plan.tensors)
    tensor.rounded.reset();
  return Error::success();
}

Error Build::compare() {
  eval::Report &report = result.report = startReport(manifest, plan);
  report.dataPath =
      evaluationData ? options.evaluationPath : options.calibrationPath;
  std::error_code ignored;
  if (report.dataPath.empty())
    report.dataRole = eval::DataRole::Synthetic;
  else if (!evaluationData ||
           std::filesystem::equivalent(options.evaluationPath,
                                       options.calibrationPath, ignored))
    report.dataRole = eval::DataRole::Calibration;

  if (Error error = target.checkRunsOnHost()) {
    skipComparison(report, toString(std::move(error)), listener);
    return Error::success();
  }
  Expected<eval::Runner &> reference = network->getReference(target);
  if (!reference)
    return reference.takeError();
  auto executable =
      codegen::Executable::open(folder->getStagingPath().string(), plan.name);
  if (!executable)
    return executable.takeError();
  eval::Runner library(std::move(*executable), manifest.signature,
                       network->getStates());
  return addComparison(report, *reference, library, network->getLayers(plan),
                       *comparisonSamples, listener);
}

Error Build::publish() {
  const Path &staging = folder->getStagingPath();
  if (Error error =
          writeFile(staging / "report.json", eval::formatJson(result.report)))
    return error;
  return folder->commit(manifest);
}

Expected<QuantizeResult> Build::run() {
  for (auto step : {&Build::startPlan, &Build::loadModel, &Build::openData,
                    &Build::prepareFolder, &Build::importModel,
                    &Build::bindSamples, &Build::makePlan, &Build::writeLibrary,
                    &Build::savePlan, &Build::compare, &Build::publish})
    if (Error error = (this->*step)())
      return error;
  return std::move(result);
}

Expected<QuantizeResult> driver::quantize(const QuantizeOptions &options,
                                          const Listener &listener) {
  return Build(options, listener).run();
}
