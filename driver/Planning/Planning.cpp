//===- Planning.cpp - One calibration, which serves many requests ---------===//

#include "driver/Planning/Planning.h"

#include "dialect/NN/IR/Signature.h"
#include "driver/Planning/CalibrationRunner.h"
#include "driver/Planning/ConstantInputs.h"
#include "driver/Planning/LibraryChecker.h"
#include "driver/Planning/LibraryJudge.h"
#include "quantizer/Calibration.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

namespace {
class SimulatedExecutable : public codegen::Executable {
public:
  explicit SimulatedExecutable(quantizer::Program program)
      : program(std::move(program)) {}

  Expected<int> invoke(ArrayRef<const void *> inputs, ArrayRef<void *> outputs,
                       Observer) override {
    return program(inputs, outputs);
  }

private:
  quantizer::Program program;
};
} // namespace

struct Planning::State {
  Expected<quantizer::Calibration &> getCalibration();
  Error openSamples();
  void distrustConstantInputs();
  void nameOutliers();

  Network &network;
  const codegen::Target &target;
  const eval::Dataset *data;
  std::string dataPath;
  const Listener &listener;
  /// Null if they are no evidence.
  std::unique_ptr<eval::SampleSource> samples = nullptr;
  std::vector<ConstantInput> constantInputs = {};
  std::unique_ptr<CalibrationRunner> runner = nullptr;
  std::unique_ptr<quantizer::Calibration> calibration = nullptr;
  bool hasNamedOutliers = false;
};

Error Planning::State::openSamples() {
  const Signature signature = network.getSignature();
  if (Error error =
          data->bind(signature, {.refuseNonFinite = true, .readLabels = false})
              .moveInto(samples))
    return error;
  if (Error error = findConstantInputs(*samples, signature, network.getStates())
                        .moveInto(constantInputs))
    return error;
  const size_t fed = signature.inputs.size() - network.getStates().size();
  if (constantInputs.size() < fed || fed == 0) {
    runner = std::make_unique<CalibrationRunner>(network, target, *samples,
                                                 dataPath);
    return Error::success();
  }
  listener.warning(dataPath + ": every input is constant over the samples, "
                              "which is no evidence; building as with no "
                              "--calib");
  samples.reset();
  constantInputs.clear();
  return Error::success();
}

void Planning::State::distrustConstantInputs() {
  const Signature signature = network.getSignature();
  for (const ConstantInput &input : constantInputs)
    if (!input.isPositions && calibration->distrustInput(input.index))
      listener.warning(dataPath + ": input '" +
                       signature.inputs[input.index].name +
                       "' is constant over the samples, which is no evidence; "
                       "what depends on it is built as with no --calib");
  if (samples && samples->size() == 1)
    listener.note(dataPath + ": one sample shows no range, so by default the "
                             "activations get 16 bits");
}

void Planning::State::nameOutliers() {
  const quantizer::Outliers &outliers = calibration->getOutliers();
  if (outliers.empty() || std::exchange(hasNamedOutliers, true))
    return;
  constexpr size_t maxNamed = 8;
  for (const auto &[sample, outlier] : make_range(
           outliers.begin(),
           std::next(outliers.begin(), std::min(outliers.size(), maxNamed))))
    listener.warning(formatv(
        "{0}: sample {1} is an outlier, and is left out of calibration\nIn "
        "'{2}' it is {3:F0} times as large as the others.",
        dataPath, sample, outlier.tensors.front(), outlier.factor));
  if (outliers.size() > maxNamed)
    listener.warning(formatv("{0}: {1} more samples are left out as outliers",
                             dataPath, outliers.size() - maxNamed));
}

Expected<quantizer::Calibration &> Planning::State::getCalibration() {
  if (calibration)
    return *calibration;
  if (data)
    if (Error error = openSamples())
      return error;
  if (Error error =
          quantizer::Calibration::create(network.getModule(), runner.get(),
                                         listener.progress, listener.advance)
              .moveInto(calibration))
    return error;
  distrustConstantInputs();
  return *calibration;
}

Planning::Planning(Network &network, const codegen::Target &target,
                   const eval::Dataset *data, StringRef dataPath,
                   const Listener &listener)
    : state(new State{network, target, data, dataPath.str(), listener}) {}

Planning::~Planning() = default;

std::set<int64_t> Planning::getOutliers() const {
  if (!state->calibration)
    return {};
  const auto samples = make_first_range(state->calibration->getOutliers());
  return {samples.begin(), samples.end()};
}

Expected<bool> Planning::hasEvidence() {
  if (Error error = state->getCalibration().takeError())
    return error;
  return state->samples != nullptr;
}

Expected<quantizer::Plan>
Planning::choosePlan(const quantizer::Request &request, const Metric &metric,
                     eval::SampleSource *fallen) {
  Expected<quantizer::Calibration &> calibration = state->getCalibration();
  if (!calibration)
    return calibration.takeError();
  LibraryJudge judge(state->network, state->target, state->data,
                     state->dataPath, request.budget.maxDrop.has_value(),
                     metric, state->listener);
  LibraryChecker checker(state->network, state->target, state->samples.get(),
                         calibration->getOutliers(), fallen, state->listener);
  Expected<quantizer::Plan> plan =
      calibration->choosePlan(request, &judge, &checker);
  state->nameOutliers();
  return plan;
}

Expected<std::vector<quantizer::Culprit>>
Planning::findCulprits(const quantizer::Plan &plan,
                       eval::SampleSource &samples) {
  Expected<quantizer::Calibration &> calibration = state->getCalibration();
  if (!calibration)
    return calibration.takeError();
  CalibrationRunner runner(state->network, state->target, samples,
                           "the comparison");
  return calibration->findCulprits(plan, runner);
}

Expected<Planning::Simulation>
Planning::simulate(quantizer::Baseline baseline,
                   const quantizer::Techniques &techniques) {
  Expected<quantizer::Calibration &> calibration = state->getCalibration();
  if (!calibration)
    return calibration.takeError();
  Expected<quantizer::Simulation> simulation =
      calibration->simulate(baseline, techniques);
  if (!simulation)
    return simulation.takeError();
  return Simulation{
      {std::make_unique<SimulatedExecutable>(std::move(simulation->program)),
       state->network.getSignature(), state->network.getStates()},
      simulation->weightBytes};
}

int64_t Planning::getWork() const {
  int64_t work = 0;
  for (auto kernel :
       nn::getNetwork(state->network.getModule()).getOps<nn::KernelOp>())
    work += quantizer::countWork(kernel);
  return work;
}
