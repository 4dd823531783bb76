//===- LibraryChecker.cpp - Tries a default plan out ----------------------===//

#include "driver/Planning/LibraryChecker.h"

#include "eval/SampleError.h"
#include "quantizer/Measure/Samples.h"
#include "report/Diagnosis.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

/// A trial has as many calibration samples as this work and memory allow.
static constexpr int64_t maxWork = 100'000'000'000;
static constexpr int64_t maxBytes = 24 << 20;
static constexpr int64_t minSamples = 8;
static constexpr int64_t maxSamples = 128;
/// With fewer held-out samples, those that fitted the rounding are used too.
static constexpr int64_t minHeldOut = 24;

namespace {
class StoredSamples : public eval::SampleSource {
public:
  explicit StoredSamples(std::vector<eval::Sample> samples)
      : samples(std::move(samples)) {}

  int64_t size() const override { return std::ssize(samples); }

  Error forEach(function_ref<Error(const eval::Sample &)> visit) override {
    for (const eval::Sample &sample : samples)
      if (Error error = visit(sample))
        return error;
    return Error::success();
  }

private:
  std::vector<eval::Sample> samples;
};
} // namespace

/// The samples of one trial, and what runs them.
struct LibraryChecker::SampleSet {
  SampleSet(LibraryChecker &checker, eval::Runner &reference,
            std::vector<eval::Sample> own, bool isProbe)
      : stored(std::move(own)),
        samples(stored.size() != 0 ? stored : *checker.failed),
        runner(checker.network, samples, "the check"),
        yardstick(reference, samples, checker.listener.advance),
        isProbe(isProbe) {}

  StoredSamples stored;
  eval::SampleSource &samples;
  CalibrationRunner runner;
  eval::Yardstick yardstick;
  bool isProbe;
};

LibraryChecker::LibraryChecker(Network &network,
                               eval::SampleSource *calibration,
                               const quantizer::Outliers &outliers,
                               eval::SampleSource *failed,
                               const Listener &listener)
    : network(network), calibration(calibration), outliers(outliers),
      failed(failed), listener(listener) {}

LibraryChecker::~LibraryChecker() = default;

Expected<std::vector<eval::Sample>>
LibraryChecker::pickSamples(bool areOutliers) {
  int64_t bytes = 1;
  for (const TensorSpec &input : network.getSignature().inputs)
    bytes += input.getBytes();
  const int64_t wanted = std::clamp(
      std::min(maxWork / (network.estimateWork() + 1), maxBytes / bytes),
      minSamples, maxSamples);
  const int64_t total = calibration->size();
  const quantizer::SampleSplit split(
      total, /*holdsOut=*/quantizer::SampleSplit(total).countTests() >=
                 std::min(wanted, minHeldOut));
  std::vector<eval::Sample> picked;
  int64_t next = 0;
  if (Error error = calibration->forEach([&](const eval::Sample &sample) {
        const int64_t index = next++;
        // The steps of a sequence cannot be skipped.
        const bool isOrdinary =
            network.getStates().empty()
                ? split.isTest(index, wanted) && !outliers.contains(index)
                : index < wanted;
        if (areOutliers
                ? outliers.contains(index) && std::ssize(picked) < wanted
                : isOrdinary)
          picked.push_back(sample);
        return Error::success();
      }))
    return error;
  return picked;
}

/// Whether FP32 takes the samples, and gives numbers for them.
static bool areValid(eval::Yardstick &yardstick, eval::Runner &reference) {
  const std::optional<eval::Accuracy> accuracy =
      expectedToStdOptional(yardstick.measure(reference));
  return accuracy &&
         all_of(accuracy->outputs, [](const eval::OutputError &output) {
           return output.error.getNaNs() == 0;
         });
}

Error LibraryChecker::addCalibrationSets(eval::Runner &reference,
                                         ArrayRef<quantizer::Probe> probes) {
  Expected<std::vector<eval::Sample>> picked =
      pickSamples(/*areOutliers=*/false);
  if (!picked || picked->empty())
    return picked.takeError();
  sets.push_back(std::make_unique<SampleSet>(*this, reference, *picked,
                                             /*isProbe=*/false));
  for (const quantizer::Probe probe : probes) {
    std::vector<eval::Sample> changed =
        applyProbe(probe, *picked, network.getSignature());
    if (changed.empty())
      continue;
    auto set = std::make_unique<SampleSet>(*this, reference, std::move(changed),
                                           /*isProbe=*/true);
    if (areValid(set->yardstick, reference))
      sets.push_back(std::move(set));
  }
  // Many outliers may be real data, as speech is among silence.
  if (std::ssize(outliers) < minSamples || !network.getStates().empty())
    return Error::success();
  picked = pickSamples(/*areOutliers=*/true);
  if (!picked)
    return picked.takeError();
  sets.push_back(std::make_unique<SampleSet>(
      *this, reference, std::move(*picked), /*isProbe=*/false));
  return Error::success();
}

Expected<std::vector<quantizer::Trial>>
LibraryChecker::listTrials(ArrayRef<quantizer::Probe> probes) {
  std::vector<quantizer::Trial> trials;
  if (!calibration && !failed)
    return trials;
  Expected<eval::Runner &> reference = network.getReference();
  if (!reference)
    return reference.takeError();
  const bool isFirstCall = sets.empty();
  if (calibration && isFirstCall)
    if (Error error = addCalibrationSets(*reference, probes))
      return error;
  if (failed && isFirstCall)
    sets.push_back(std::make_unique<SampleSet>(
        *this, *reference, std::vector<eval::Sample>(), /*isProbe=*/false));
  for (const std::unique_ptr<SampleSet> &set : sets)
    trials.push_back({&set->runner, set->isProbe});
  return trials;
}

Expected<LibraryChecker::Result>
LibraryChecker::check(const quantizer::Plan &plan, size_t trial) {
  listener.progress("checking the library");
  decltype(assignments) own;
  own.reserve(plan.tensors.size());
  for (const quantizer::TensorPlan &tensor : plan.tensors)
    own.emplace_back(tensor.assignment, tensor.roundsInput,
                     tensor.roundsInputToBytes);
  if (own != std::exchange(assignments, own) || !library) {
    library.reset();
    if (Error error = network.buildForHost(plan).moveInto(library))
      return error;
  }
  return measure(*library, trial);
}

Expected<LibraryChecker::Result>
LibraryChecker::check(quantizer::Program program, size_t trial) {
  eval::Runner runner = openSimulation(network, std::move(program));
  return measure(runner, trial);
}

Expected<LibraryChecker::Result> LibraryChecker::measure(eval::Runner &runner,
                                                         size_t trial) {
  Expected<eval::Accuracy> accuracy = sets[trial]->yardstick.measure(runner);
  // FP32 took these samples, so rounding made an index or a divisor wrong.
  if (!accuracy && accuracy.errorIsA<eval::SampleError>()) {
    consumeError(accuracy.takeError());
    return Result{INFINITY, /*holds=*/false};
  }
  if (!accuracy)
    return accuracy.takeError();
  if (!accuracy->isEvidence())
    return Result();
  return Result{accuracy->getNoise(), report::findSymptom(*accuracy).empty(),
                std::pow(10, -accuracy->getWorstDecibels() / 10)};
}
