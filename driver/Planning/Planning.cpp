//===- Planning.cpp - One calibration, which serves many requests ---------===//

#include "driver/Planning/Planning.h"

#include "driver/Planning/LibraryChecker.h"
#include "driver/Planning/LibraryJudge.h"
#include "quantizer/Apply/Quantizer.h"
#include "quantizer/Calibration.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

Planning::Planning(Network &network, const eval::Dataset *data,
                   StringRef dataPath, const Listener &listener)
    : network(network), data(data), dataPath(dataPath), listener(listener) {}

Planning::~Planning() = default;

Error Planning::openSamples() {
  const Signature signature = network.getSignature();
  if (Error error = data->bind(signature, {.refuseNonFinite =
                                               !network.expectsMissingValues(),
                                           .readLabels = false})
                        .moveInto(samples))
    return error;
  if (Error error = findConstantInputs(*samples, signature, network.getStates())
                        .moveInto(constantInputs))
    return error;
  samples = network.completeSizes(std::move(samples));
  const size_t fed = signature.inputs.size() - network.getStates().size();
  if (constantInputs.size() < fed || fed == 0) {
    runner = std::make_unique<CalibrationRunner>(network, *samples, dataPath);
    return Error::success();
  }
  listener.warning(dataPath + ": every input is constant over the samples, "
                              "which is no evidence; building as with no "
                              "--calib");
  samples.reset();
  constantInputs.clear();
  return Error::success();
}

Error Planning::calibrate() {
  if (calibration)
    return Error::success();
  if (data)
    if (Error error = openSamples())
      return error;
  calibration = std::make_unique<quantizer::Calibration>(
      network.getInventory(), runner.get(), listener.progress,
      listener.advance);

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
  return Error::success();
}

void Planning::warnOfOutliers() {
  const quantizer::Outliers &outliers = calibration->getOutliers();
  if (outliers.empty() || std::exchange(hasWarnedOfOutliers, true))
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

std::set<int64_t> Planning::getOutliers() const {
  if (!calibration)
    return {};
  const auto samples = make_first_range(calibration->getOutliers());
  return {samples.begin(), samples.end()};
}

Expected<bool> Planning::hasUsableData() {
  if (Error error = calibrate())
    return error;
  return samples != nullptr;
}

Expected<quantizer::Plan>
Planning::choosePlan(const quantizer::Request &request, const Metric &metric,
                     eval::SampleSource *failed) {
  if (Error error = calibrate())
    return error;
  LibraryJudge judge(network, data, dataPath, request.budget, metric, listener);
  LibraryChecker checker(network, samples.get(), calibration->getOutliers(),
                         failed, listener);
  Expected<quantizer::Plan> plan =
      calibration->choosePlan(request, &judge, &checker);
  warnOfOutliers();
  return plan;
}

Expected<std::vector<quantizer::Culprit>>
Planning::findCulprits(const quantizer::Plan &plan, eval::SampleSource &samples,
                       bool isThorough) {
  if (Error error = calibrate())
    return error;
  CalibrationRunner runner(network, samples, "the comparison");
  quantizer::Plan judged = plan;
  quantizer::completePlan(network.getJudgedModule(), judged, "");
  // A saved plan may have been put in another order.
  StringMap<size_t> places;
  for (auto [place, tensor] : enumerate(network.getInventory().getTensors()))
    places[quantizer::toJsonText(tensor.name)] = place;
  std::ranges::sort(judged.tensors, {},
                    [&](const quantizer::TensorPlan &entry) {
                      return places.lookup(quantizer::toJsonText(entry.name));
                    });
  return calibration->findCulprits(judged, runner,
                                   isThorough ? quantizer::SampleChoice::Any
                                              : quantizer::SampleChoice::Few);
}

Expected<report::Simulated>
Planning::simulate(quantizer::Baseline baseline,
                   const quantizer::Techniques &techniques,
                   eval::Yardstick &yardstick) {
  if (Error error = calibrate())
    return error;
  Expected<quantizer::Simulation> simulation =
      calibration->simulate(baseline, techniques);
  if (!simulation)
    return simulation.takeError();
  eval::Runner build = openSimulation(network, std::move(simulation->program));
  Expected<eval::Accuracy> accuracy = yardstick.measure(build);
  if (!accuracy)
    return accuracy.takeError();
  return report::Simulated{baseline, simulation->weightBytes,
                           std::move(*accuracy)};
}

int64_t Planning::getWork() const { return network.getInventory().getWork(); }
