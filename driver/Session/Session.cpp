//===- Session.cpp - A model and its data, ready for planning -------------===//

#include "driver/Session/Session.h"

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Target/Target.h"
#include "codegen/Target/VectorIsa.h"
#include "data/Messages.h"
#include "data/Subset.h"
#include "data/Synthetic.h"
#include "driver/Folder/Overwriting.h"
#include "driver/Folder/PublicPaths.h"
#include "driver/Model/DataLoader.h"
#include "driver/Model/States.h"
#include "eval/SampleError.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

static constexpr int64_t syntheticSamples = 16;
static constexpr int64_t syntheticTokens = 16;

/// A plan fixes the network, so options may only repeat what it records.
static Error checkOptions(const ModelOptions &options,
                          const quantizer::ModelRecord &record) {
  auto differ = [](StringRef names) {
    return createStringError("the plan was made with another " + names +
                             "; leave them out to use its own");
  };
  if (!std::ranges::includes(record.dims, options.pins.dims) ||
      !std::ranges::includes(record.varyingDims, options.pins.ranges) ||
      !std::ranges::includes(record.shapes, options.pins.shapes) ||
      !std::ranges::includes(record.constants, options.pins.constants))
    return differ("--dim, --shape or --const");
  if (!std::ranges::includes(record.bounds, options.pins.bounds))
    return differ("--bound");
  if (options.pins.context != 0 && options.pins.context != record.context)
    return differ("--context");
  if ((!options.inputs.empty() && options.inputs != record.inputs) ||
      (!options.outputs.empty() && options.outputs != record.outputs) ||
      !std::ranges::includes(record.states, options.states))
    return differ("--inputs, --outputs or --state");
  return Error::success();
}

Error Session::loadModel(const quantizer::Plan *saved) {
  if (Error error = importer::OnnxModel::load(options.modelPath, record.outputs,
                                              record.inputs)
                        .moveInto(model))
    return error;
  record.hash = model->computeHash();
  if (saved)
    if (Error error = saved->checkModel(record.hash))
      return error;
  record.path = getModelName(options);
  inputs = model->getInputs();
  if (record.context != 0) {
    if (!record.states.empty())
      return createStringError(
          "a decoder keeps its own state; leave out --state");
    if (Error error = model->getDecoderInputs().moveInto(inputs))
      return createStringError("--context: " + toString(std::move(error)));
  }
  return checkStateInputs(inputs, record.states);
}

/// With no --eval, the comparison and its --labels are for --calib.
static StringRef getCalibrationLabels(const ModelOptions &options) {
  if (options.calibrationLabelsPath.empty() && options.evaluationPath.empty())
    return options.data.labelsPath;
  return options.calibrationLabelsPath;
}

Error Session::openData(bool arePinsFixed) {
  importer::ImportOptions pins = arePinsFixed ? getPins(record) : options.pins;
  DataLoader loader(options, record.preprocessing, listener);
  auto open = [&](const std::string &path, StringRef labelsPath,
                  std::optional<eval::Dataset> &data) -> Error {
    if (path.empty())
      return Error::success();
    eval::ReadRequest request{eval::getFedInputs(inputs, pins), record.states,
                              options.data};
    request.options.labelsPath = labelsPath;
    request.options.knownTable = getTableForm();
    if (Error error = loader.open(path, request).moveInto(data))
      return record.context == 0
                 ? std::move(error)
                 : createStringError(
                       toString(std::move(error)) +
                       "\nA decoder's data is the ids of tokens. To give it "
                       "text, use the Python package.");

    if (const eval::TableForm *table = data->getTableForm();
        table && record.columns.empty()) {
      record.columns = table->columns;
      record.labelColumn = table->labelColumn;
      record.hasHeader = table->hasHeader ? table->hasHeader : record.hasHeader;
    }
    if (arePinsFixed)
      return Error::success();
    return data->pinShapes(inputs, pins, options.pins).moveInto(pins);
  };
  if (Error error = open(options.calibrationPath, getCalibrationLabels(options),
                         calibrationData))
    return error;
  if (Error error =
          open(options.evaluationPath, options.data.labelsPath, evaluationData))
    return error;
  // A decoder's tokens are limited by its context.
  if (record.context != 0) {
    pins.ranges.erase(importer::tokensSizeName.str());
    pins.shapes.erase(inputs.back().name);
  }
  record.varyingDims = pins.ranges;
  record.dims = pins.dims;
  record.shapes = pins.shapes;
  record.constants = pins.constants;
  record.preprocessing = loader.getPreprocessing();
  return loader.checkUsed();
}

static bool truncates(const quantizer::Plan &plan) {
  return any_of(plan.tensors, [](const quantizer::TensorPlan &tensor) {
    return tensor.assignment &&
           tensor.assignment->format.rounding == Rounding::Truncate;
  });
}

Error Session::open(const quantizer::Plan *saved) {
  if (saved) {
    record = saved->model;
    if (Error error = checkOptions(options, record))
      return error;
  } else {
    record.inputs = options.inputs;
    record.outputs = options.outputs;
    record.bounds = options.pins.bounds;
    record.states = options.states;
    record.context = options.pins.context;
  }
  codegen::TargetRequest machine = options.target;
  if (machine.hooks)
    machine.hooks->rounding = saved && truncates(*saved)
                                  ? Rounding::Truncate
                                  : options.request.rounding;
  if (Error error = codegen::Target::resolve(machine).moveInto(target))
    return error;
  if (Error error = loadModel(saved))
    return error;
  return openData(/*arePinsFixed=*/saved != nullptr);
}

/// Where a model leaves its channels open, data in the other layout fits the
/// input, and fails only at a node.
static Error addLayoutHint(Error error,
                           ArrayRef<importer::DeclaredInput> inputs,
                           const ModelOptions &options,
                           const quantizer::ModelRecord &record) {
  std::string message = toString(std::move(error));
  for (const importer::DeclaredInput &input : inputs) {
    auto pinned = record.shapes.find(input.name);
    if (pinned == record.shapes.end() || pinned->second.size() != 4 ||
        options.pins.shapes.contains(input.name) || !input.dims ||
        input.dims->size() != 4 || (*input.dims)[1].size ||
        (*input.dims)[3].size)
      continue;
    const std::vector<int64_t> &shape = pinned->second;
    constexpr int64_t mostColours = 4;
    const bool isLast = shape[3] <= mostColours;
    if (isLast != (shape[1] <= mostColours))
      message += formatv(
          "\nThe data gave input '{0}' the shape {1}, which looks {2}. If the "
          "model takes the other layout, save numpy.moveaxis(array, {3}).",
          input.name, eval::formatShape(shape),
          isLast ? "channels-last (NHWC)" : "channels-first (NCHW)",
          isLast ? "-1, -3" : "-3, -1");
  }
  return createStringError(message);
}

/// Bounds each open length by twice the largest that the data gives. Where the
/// sizes of a call may be larger than the data's, it grows with them.
Error Session::measureBounds() {
  constexpr double room = 2;
  constexpr int64_t leastBound = 16;
  listener.progress("measuring the lengths that depend on the data");
  auto probe = Network::importOpenLengths(*model, record, target);
  if (!probe)
    return probe.takeError();
  Expected<eval::Runner &> runner = (*probe)->getReference();
  if (!runner)
    return runner.takeError();
  const Signature signature = (*probe)->getSignature();
  std::vector<int64_t> lengths(signature.outputs.size());
  std::vector<int64_t> sizes(signature.countGivenSizes(), 1);
  for (auto [data, path] : {std::tie(calibrationData, options.calibrationPath),
                            std::tie(evaluationData, options.evaluationPath)}) {
    if (!data)
      continue;
    auto source = data->bind(signature, {.readLabels = false});
    if (!source)
      return source.takeError();
    int64_t index = 0;
    if (Error error = (*source)->forEach([&](const eval::Sample &sample) {
          Error fault = runner->run(sample, index++);
          if (fault)
            return fault;
          for (auto [most, bytes] : zip(lengths, runner->getOutputs()))
            most = std::max(most,
                            *reinterpret_cast<const int64_t *>(bytes.data()));
          for (auto [most, size] : zip(sizes, sample.sizes))
            most = std::max(most, size);
          return fault;
        }))
      return eval::blameFile(path, std::move(error));
  }
  double growth = 1;
  for (auto [size, seen] : zip(signature.sizes, sizes))
    growth = std::max(growth, static_cast<double>(size.max) /
                                  static_cast<double>(seen));
  for (auto [output, seen] : zip(signature.outputs, lengths)) {
    const double wanted = std::ceil(room * growth * static_cast<double>(seen));
    const int64_t bound = record.bounds[output.name] = std::max(
        leastBound, static_cast<int64_t>(std::min<double>(wanted, INT32_MAX)));
    listener.note(formatv("the length of '{0}' depends on the data, which "
                          "reaches {1}; its bound is {2}, and --bound sets "
                          "another",
                          output.name, seen, bound));
  }
  return Error::success();
}

Error Session::import(StageFiles *stages) {
  listener.progress("importing " + options.modelPath);
  // What one length decides may lead to another.
  while (
      Error error =
          Network::import(*model, record, target, stages).moveInto(network)) {
    if (!error.isA<importer::OpenLengthError>() ||
        !(calibrationData || evaluationData))
      return addLayoutHint(std::move(error), model->getInputs(), options,
                           record);
    consumeError(std::move(error));
    if (Error failure = measureBounds())
      return failure;
  }
  planning.emplace(*network, calibrationData ? &*calibrationData : nullptr,
                   options.calibrationPath, listener);
  if (Error error = bindData())
    return error;
  samples = network->completeSizes(std::move(samples));
  return Error::success();
}

Expected<report::DataRole>
driver::reviewData(eval::SampleSource &samples, StringRef path,
                   const Signature &signature, const eval::StateNames &states,
                   const eval::DataProfile &calibration,
                   const Listener &listener) {
  if (calibration.ranges.empty() && calibration.fingerprints.empty())
    return report::DataRole::Evaluation;
  listener.progress("checking " + path);
  Expected<eval::DataFindings> findings =
      eval::compareWithCalibration(samples, signature, states, calibration);
  if (!findings)
    return findings.takeError();
  for (const std::string &warning : findings->warnings)
    listener.warning(path + ": " + warning);
  return findings->isCalibrationData ? report::DataRole::Calibration
                                     : report::DataRole::Evaluation;
}

Error Session::bindData() {
  Signature signature = network->getSignature();
  // Unless they are named, the labels of --calib serve only a budget.
  const bool readLabels = !getCalibrationLabels(options).empty() ||
                          (options.request.budget.maxDrop && !evaluationData);
  // With activations in FP32, the samples may serve only the comparison.
  const bool refuseNonFinite = options.request.activations.kind !=
                                   quantizer::FormatRequest::Kind::Float &&
                               !network->expectsMissingValues();
  if (calibrationData) {
    if (Error error =
            calibrationData->bind(signature, {refuseNonFinite, readLabels})
                .moveInto(samples))
      return error;
    listener.progress("checking " + options.calibrationPath);
    if (Error error =
            eval::DataProfile::measure(*samples, signature, record.states)
                .moveInto(calibrationProfile))
      return error;
    dataRole = report::DataRole::Calibration;
  }
  // A saved plan's formats were fitted to its own ranges.
  if (record.ranges.empty())
    record.ranges = calibrationProfile.ranges;
  calibrationProfile.ranges = record.ranges;
  if (evaluationData) {
    if (Error error = evaluationData->bind(signature).moveInto(samples))
      return error;
    return reviewData(*samples, options.evaluationPath, signature,
                      record.states, calibrationProfile, listener)
        .moveInto(dataRole);
  }
  if (network->isDecoder())
    signature.sizes.front().max = std::min(record.context, syntheticTokens);
  if (!samples)
    samples = eval::makeSyntheticSamples(signature, syntheticSamples,
                                         /*seed=*/0, record.states);
  return Error::success();
}

CalibrationSummary Session::summarizeCalibration() const {
  return {getPublicName(options.calibrationPath), calibrationProfile.samples,
          record.ranges};
}

std::vector<Path> Session::listInputs() const {
  std::vector<Path> paths = listModelFiles(options.modelPath, *model);
  append_range(paths, options.listInputs());
  return paths;
}

void Session::dropOutliers() {
  if (!evaluationData && network->getStates().empty())
    samples = eval::leaveOut(std::move(samples), getPlanning().getOutliers());
}

/// A machine with an OS is planned as for floats, so that --arith leaves its
/// widths the same.
static quantizer::TimeCosts getTimeCosts(const codegen::Target &target) {
  const bool hasQuire = target.usesPositArithmetic() && !target.hasOs;
  const codegen::DotProduct &wide =
      hasQuire ? target.isa->getLimbProduct() : target.isa->getFloatProduct();
  // Where floats are quicker than int16, narrow posits are summed in them too.
  const double unit = std::min(wide.cost, 1.0);
  return {.wideProduct = wide.cost / unit,
          .wideElement = wide.elementCost / unit,
          .roundsInputs = !hasQuire,
          .roundsInputsToBytes = !target.usesPositArithmetic(),
          .streamedWeight = target.isa->streamedByteCost / unit,
          .isMicrocontroller = !target.hasOs,
          .narrowProduct = [isa = target.isa, unit](mlir::Operation *op,
                                                    int64_t inputSpan,
                                                    bool hasByteWeights) {
            const double cost =
                codegen::foreseeCost(op, *isa, inputSpan, hasByteWeights);
            return (unit < 1 ? std::min(cost, unit) : cost) / unit;
          }};
}

quantizer::Request Session::limitToTarget(quantizer::Request request) const {
  if (std::optional<PositFormat> format = codegen::getCoreFormat(target))
    request.core = {*format};
  else
    request.timeCosts = getTimeCosts(target);
  // On a microcontroller, windows take no RAM.
  quantizer::Request unlimited = request;
  unlimited.budget.maxRam.reset();
  if (!target.hasOs)
    request.preference = unlimited.getPreference();
  return request;
}

static bool mayHaveNarrowActivations(const quantizer::Request &request) {
  using Kind = quantizer::FormatRequest::Kind;
  if (request.activations.kind == Kind::Automatic)
    return request.core && request.core->format.width < 16;
  return request.activations.kind == Kind::Posit;
}

Expected<quantizer::Plan> Session::choosePlan(const quantizer::Request &asked,
                                              bool includesEvaluation) {
  const quantizer::Request request = limitToTarget(asked);
  if (!calibrationData && mayHaveNarrowActivations(request) &&
      !std::exchange(hasWarnedOfNoData, true))
    listener.warning("with no --calib, the scales of activations are not "
                     "fitted to data, which costs most in narrow formats");
  Expected<quantizer::Plan> plan = getPlanning().choosePlan(
      request, options.metric, includesEvaluation ? samples.get() : nullptr);
  if (!plan)
    return plan;
  plan->model = record;
  network->completePlan(*plan);
  return plan;
}

Expected<eval::Sample> Session::readFirstSample() const {
  const Signature signature = network->getSignature();
  auto source =
      calibrationData && signature.countGivenSizes() == 0
          ? calibrationData->bind(signature, {.readLabels = false})
          : eval::makeSyntheticSamples(signature, 1, /*seed=*/0, record.states);
  if (!source)
    return source.takeError();
  return eval::readFirstSample(**source);
}
