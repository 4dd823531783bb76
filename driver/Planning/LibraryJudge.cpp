//===- LibraryJudge.cpp - Tries plans out for a budget --------------------===//

#include "driver/Planning/LibraryJudge.h"

#include "data/Elements.h"
#include "eval/Classifier.h"
#include "eval/SampleError.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

/// Nearly half of the predictions that flip become right. Counting half of all
/// flips as losses leaves a margin for sampling noise.
static constexpr double labelledDropPerFlip = 0.5;
/// Without labels every flip is a loss, and the margin comes on top.
static constexpr double unlabelledDropPerFlip = 1.5;

static std::vector<double> readOutput(const eval::Runner &runner,
                                      size_t output) {
  return eval::toDoubles(runner.getSignature().outputs[output].type,
                         runner.getOutputs()[output]);
}

void LibraryJudge::announceTrial() {
  listener.progress("trying plan " + Twine(++trials) + " against the budget");
}

Expected<LibraryJudge::Size>
LibraryJudge::measureSize(const quantizer::Plan &plan) {
  announceTrial();
  auto compiled = network.compile(
      plan, nullptr,
      {.raw = {}, .bytes = {}, .selftest = {}, .arenaLimit = budget.maxRam});
  if (!compiled)
    return compiled.takeError();
  return Size{compiled->codeBytes + std::ssize(compiled->weights),
              compiled->arenaBytes + compiled->stateBytes};
}

Expected<double> LibraryJudge::measureMetric(const quantizer::Plan &plan) {
  announceTrial();
  Expected<eval::Runner> library = network.buildForHost(plan);
  if (!library)
    return library.takeError();
  library->stopJudging();
  return metric(*library);
}

Error LibraryJudge::run(ArrayRef<eval::Runner *> runners,
                        quantizer::SampleFilter filter, Visitor visit) {
  auto samples = data->bind(network.getSignature(),
                            {.readLabels = budget.maxDrop.has_value()});
  if (!samples)
    return samples.takeError();
  *samples = network.completeSizes(std::move(*samples));
  int64_t next = 0;
  return eval::blameFile(
      dataPath, (*samples)->forEach([&](const eval::Sample &sample) -> Error {
        const int64_t index = next++;
        if (!filter(index) && network.getStates().empty())
          return Error::success();
        for (eval::Runner *runner : runners)
          if (Error error = runner->run(sample, index))
            return error;
        return filter(index) ? visit(sample, index) : Error::success();
      }));
}

Error LibraryJudge::findMargins(eval::Runner &reference, size_t output) {
  margins.emplace();
  return run(
      &reference, [](int64_t) { return true; },
      [&](const eval::Sample &sample, int64_t) {
        margins->add(readOutput(reference, output), sample.label);
        return Error::success();
      });
}

static void addDrops(LibraryJudge::Accuracy &accuracy,
                     const eval::TopOne &counts, double foreseenFlips) {
  const double flips = static_cast<double>(counts.rows - counts.agreeing) /
                       static_cast<double>(counts.rows);
  const bool isLabelled = counts.first.trials != 0;
  accuracy.countedDrop = isLabelled ? -counts.first.getChange() : 100 * flips;
  accuracy.foreseenDrop =
      100 * (counts.scores ? foreseenFlips : flips) *
      (isLabelled ? labelledDropPerFlip : unlabelledDropPerFlip);
}

Expected<LibraryJudge::Accuracy>
LibraryJudge::measureAccuracy(const quantizer::Plan &plan,
                              quantizer::SampleFilter filter) {
  if (!data)
    return createStringError("a budget of accuracy needs --calib");
  announceTrial();
  Expected<eval::Runner> library = network.buildForHost(plan);
  if (!library)
    return library.takeError();
  Expected<eval::Runner &> reference = network.getReference();
  if (!reference)
    return reference.takeError();

  ArrayRef<TensorSpec> outputs = library->getSignature().outputs;
  std::optional<eval::Classifier> classifier;
  if (budget.maxDrop)
    classifier = eval::Classifier::find(*reference);
  if (classifier && !margins)
    if (Error error = findMargins(*reference, classifier->getOutputIndex()))
      return error;

  std::vector<eval::DecibelForecast> forecasts(outputs.size());
  std::optional<eval::AccuracyMeter> meter;
  if (budget.minSqnr)
    meter.emplace(*reference);
  eval::MarginNoise noise;
  auto visit = [&](const eval::Sample &sample, int64_t index) -> Error {
    for (auto [output, forecast] : enumerate(forecasts)) {
      const std::vector<double> exact = readOutput(*reference, output);
      const std::vector<double> values = readOutput(*library, output);
      forecast.add(exact, values);
      if (!classifier || output != classifier->getOutputIndex())
        continue;
      noise.add(exact, values);
      if (Error error = classifier->add(index, exact, values, sample.label))
        return error;
    }
    return meter
               ? meter->add({.inputs = {}, .label = {}, .sizes = sample.sizes},
                            reference->getOutputs(), library->getOutputs())
               : Error::success();
  };
  if (Error error = run({&*reference, &*library}, filter, visit))
    return error;

  Accuracy accuracy{.decibels = INFINITY,
                    .noise = meter ? meter->getAccuracy().getNoise() : 0};
  for (const eval::DecibelForecast &forecast : forecasts)
    accuracy.decibels = std::min(accuracy.decibels, forecast.getDecibels());
  if (classifier)
    addDrops(accuracy, classifier->getCounts(),
             margins->predictFlips(noise.getVariance()));
  return accuracy;
}
