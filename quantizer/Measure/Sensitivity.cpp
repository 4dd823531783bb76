//===- Sensitivity.cpp - What each tensor's rounding costs ----------------===//

#include "quantizer/Measure/Sensitivity.h"

#include "quantizer/Measure/Distortion.h"
#include "quantizer/Measure/RoundedNetwork.h"
#include "quantizer/Measure/Samples.h"
#include "support/Parallel.h"

#include "llvm/Support/Parallel.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// In a deep network, neighbours are measured together, so that the time grows
/// no faster than the network.
static constexpr size_t maxExperiments = 256;
/// A decoder's take long, and only a budget needs them all.
static constexpr size_t maxDecoderExperiments = 64;

/// All experiments together take as many samples as this work allows. A stored
/// element, and a call, cost as much as this many multiply-adds.
static constexpr double maxWork = 5e11;
static constexpr double maxWorkOfFew = 5e10;
static constexpr int64_t elementWork = 64;
static constexpr int64_t callWork = 20'000;
/// Where weights are used only a few times, reading each takes this long.
static constexpr double weightWork = 32;
static constexpr int64_t minSamples = 2;
static constexpr int64_t maxSamples = 32;
static constexpr int64_t maxSamplesOfFall = 512;

/// The outputs' variation comes from as many samples as this work allows.
static constexpr int64_t variationWork = 50'000'000'000;
static constexpr int64_t minVariationSamples = 8;

/// Fewer output values than this can miss the samples on which rounding counts,
/// such as a classifier's close calls.
static constexpr int64_t minOutputValues = 64;

/// A thread takes so many between two reports of progress.
static constexpr size_t experimentsInTurn = 32;

/// What a decoder makes of a sequence's start does not depend on the rest.
static constexpr int64_t maxTokens = 64;

double quantizer::getOwnNoise(const TensorPlan &entry) {
  return entry.assignment && entry.expectedDb
             ? std::pow(10, -*entry.expectedDb / 10)
             : 0;
}

/// Those of its contractions, which read them whole.
static int64_t countWeights(const Inventory &inventory, nn::KernelOp kernel) {
  int64_t count = 0;
  for (Value input : kernel.getInputs())
    if (std::optional<size_t> place = inventory.find(input);
        place && inventory.getTensors()[*place].contraction)
      count += nn::countElements(input);
  return count;
}

namespace {
/// The first tokens of a decoder's samples.
class Openings : public CalibrationSet {
public:
  explicit Openings(CalibrationSet &whole) : whole(whole) {}

  int64_t countSamples() const override { return whole.countSamples(); }

  llvm::Error forEachSample(SampleFilter filter,
                            function_ref<int(const Inputs &)> visit) override {
    return whole.forEachSample(filter, [&](const Inputs &inputs) {
      return visit({inputs.tensors, std::min(inputs.sizes.front(), maxTokens)});
    });
  }

  llvm::Expected<Program> compile(ModuleOp module) override {
    return whole.compile(module);
  }

private:
  CalibrationSet &whole;
};

/// Rounds some tensors, and runs only the kernels that this changes.
class Experiment {
public:
  Experiment(const Inventory &inventory, const Plan &plan,
             ArrayRef<size_t> members, const Variation &variation);

  void run(const Frame &reference, Frame &trial);

  /// Shares the noise out among the members, by their own.
  void report(MutableArrayRef<double> noises) const;

  const Distortion &getDistortion() const { return distortion; }
  int64_t getWork() const { return work; }
  int64_t getWeightsRead() const { return weightsRead; }

private:
  struct Step {
    nn::KernelOp kernel;
    bool isRerun;
  };

  const Inventory &inventory;
  const Plan &plan;
  ArrayRef<size_t> members;
  SmallVector<size_t> weights;
  DenseMap<Value, std::unique_ptr<Rounder>> rounders;
  std::vector<Step> steps;
  Distortion distortion;
  int64_t work = 0;
  int64_t weightsRead = 0;
};
} // namespace

Experiment::Experiment(const Inventory &inventory, const Plan &plan,
                       ArrayRef<size_t> members, const Variation &variation)
    : inventory(inventory), plan(plan), members(members),
      distortion(variation) {
  DenseSet<Value> changed;
  for (size_t member : members) {
    const StoredTensor &tensor = inventory.getTensors()[member];
    changed.insert(tensor.value);
    work += elementWork * nn::countElements(tensor.value);
    if (tensor.kind == TensorKind::Weight)
      weights.push_back(member);
    else
      rounders[tensor.value] =
          std::make_unique<Rounder>(*plan.tensors[member].assignment);
  }
  for (nn::KernelOp kernel : inventory.getKernels()) {
    const bool isRerun = llvm::any_of(kernel.getInputs(), [&](Value input) {
      return changed.contains(input);
    });
    if (isRerun) {
      changed.insert(kernel);
      work += countWork(kernel) + (elementWork * nn::countElements(kernel)) +
              callWork;
      weightsRead += countWeights(inventory, kernel);
    }
    if (changed.contains(kernel))
      steps.push_back({kernel, isRerun});
  }
}

void Experiment::run(const Frame &reference, Frame &trial) {
  trial.borrow(reference);
  for (size_t weight : weights)
    setPlannedWeight(trial, inventory.getTensors()[weight],
                     plan.tensors[weight]);
  const bool finished = llvm::all_of(steps, [&](Step step) {
    if (step.isRerun && trial.step(step.kernel) != 0)
      return false;
    if (auto rounder = rounders.find(step.kernel); rounder != rounders.end())
      rounder->second->round(trial.edit(step.kernel));
    return true;
  });
  if (finished)
    distortion.add(reference, trial);
  else
    distortion.addFault();
  for (size_t weight : weights)
    trial.resetWeight(inventory.getTensors()[weight]);
}

void Experiment::report(MutableArrayRef<double> noises) const {
  double total = 0;
  for (size_t member : members)
    total += getOwnNoise(plan.tensors[member]);
  for (size_t member : members)
    noises[member] = distortion.getNoiseRatio() *
                     (total > 0 ? getOwnNoise(plan.tensors[member]) / total
                                : 1 / static_cast<double>(members.size()));
}

static bool holdSameValues(std::optional<Assignment> source,
                           const Assignment &own) {
  if (source)
    source->shiftAxis = own.shiftAxis;
  return source == own;
}

/// The tensors that are rounded, in the order of the kernels that first touch
/// them.
static std::vector<size_t> listRounded(const Inventory &inventory,
                                       const Plan &plan) {
  llvm::SetVector<size_t> rounded;
  auto add = [&](Value value) {
    std::optional<size_t> place = inventory.find(value);
    if (!place || !plan.tensors[*place].assignment)
      return;
    std::optional<size_t> source = inventory.findCodeSource(*place);
    if (!source || !holdSameValues(plan.tensors[*source].assignment,
                                   *plan.tensors[*place].assignment))
      rounded.insert(*place);
  };
  for (nn::KernelOp kernel : inventory.getKernels()) {
    llvm::for_each(kernel.getInputs(), add);
    add(kernel);
  }
  return {rounded.begin(), rounded.end()};
}

/// The `wanted` tests that suffer most when all activations are rounded.
static llvm::Expected<DenseSet<int64_t>>
findHardestSamples(const Inventory &inventory, const Simulator &simulator,
                   CalibrationSet &dataset, const Plan &plan,
                   const Variation &variation, int64_t wanted) {
  std::vector<size_t> activations = listRounded(inventory, plan);
  llvm::erase_if(activations, [&](size_t tensor) {
    return plan.tensors[tensor].kind != TensorKind::Activation;
  });
  const SampleSplit split(dataset.countSamples());
  Frame reference(simulator);
  Frame trial(simulator);
  std::vector<std::pair<double, int64_t>> noises;
  if (llvm::Error error = reference.runSamples(
          dataset, [&](int64_t index) { return split.isTest(index); },
          [&](int64_t index) {
            Experiment experiment(inventory, plan, activations, variation);
            experiment.run(reference, trial);
            noises.emplace_back(experiment.getDistortion().getNoiseRatio(),
                                index);
          }))
    return error;
  llvm::sort(noises, std::greater<>());
  DenseSet<int64_t> hardest;
  hardest.insert_range(
      llvm::make_second_range(ArrayRef(noises).take_front(wanted)));
  return hardest;
}

/// Each frame serves one thread.
static void runAll(ArrayRef<std::unique_ptr<Experiment>> experiments,
                   const Frame &reference, MutableArrayRef<Frame> trials) {
  std::atomic<size_t> next = 0;
  llvm::parallelFor(0, trials.size(), [&](size_t worker) {
    for (size_t own = next++; own < experiments.size(); own = next++)
      experiments[own]->run(reference, trials[worker]);
  });
}

static int64_t countOutputValues(func::FuncOp network) {
  return llvm::sum_of(llvm::map_range(
      network.front().getTerminator()->getOperands(), nn::countElements));
}

static llvm::Error measureVariation(const Inventory &inventory, Frame &frame,
                                    CalibrationSet &dataset,
                                    Variation &variation) {
  const int64_t wanted = std::clamp(variationWork / (inventory.getWork() + 1),
                                    minVariationSamples, maxSamplesOfFall);
  return frame.runSamples(
      dataset,
      [&](int64_t index) {
        return isSpread(index, dataset.countSamples(), wanted);
      },
      [&](int64_t) { variation.add(frame); });
}

llvm::Expected<Sensitivity>
quantizer::measureSensitivity(const Inventory &inventory,
                              const Simulator &simulator,
                              CalibrationSet &samples, const Plan &plan,
                              SampleChoice choice, const Advance &advance) {
  Openings openings(samples);
  CalibrationSet &dataset = inventory.isDecoder() ? openings : samples;
  Frame reference(simulator);
  Variation variation(inventory);
  if (llvm::Error error =
          measureVariation(inventory, reference, dataset, variation))
    return error;

  const std::vector<size_t> rounded = listRounded(inventory, plan);
  const bool holdsOut = choice == SampleChoice::HeldOut;
  const size_t together = llvm::divideCeil(
      rounded.size(), inventory.isDecoder() && !holdsOut ? maxDecoderExperiments
                                                         : maxExperiments);
  std::vector<std::unique_ptr<Experiment>> experiments;
  double work = 1;
  double weightsRead = 0;
  for (size_t first = 0; first < rounded.size(); first += together) {
    experiments.push_back(std::make_unique<Experiment>(
        inventory, plan,
        ArrayRef(rounded).drop_front(first).take_front(together), variation));
    work += static_cast<double>(experiments.back()->getWork());
    weightsRead += static_cast<double>(experiments.back()->getWeightsRead());
  }

  const SampleSplit split(dataset.countSamples(), holdsOut);
  const double cost = std::max(work, weightWork * weightsRead);
  const int64_t wanted = std::clamp(
      static_cast<int64_t>(
          (choice == SampleChoice::Few ? maxWorkOfFew : maxWork) / cost),
      minSamples, choice == SampleChoice::Any ? maxSamplesOfFall : maxSamples);
  DenseSet<int64_t> hardest;
  if (holdsOut && wanted < split.countTests() &&
      wanted * countOutputValues(inventory.getNetwork()) < minOutputValues)
    if (llvm::Error error = findHardestSamples(inventory, simulator, dataset,
                                               plan, variation, wanted)
                                .moveInto(hardest))
      return error;
  const size_t workers = countWorkers(countFrameBytes(inventory));
  std::vector<Frame> trials(workers, Frame(simulator));
  const int64_t total =
      std::min(wanted, split.countTests()) * std::llround(work);
  int64_t done = 0;
  if (llvm::Error error = reference.runSamples(
          dataset,
          [&](int64_t index) {
            return hardest.empty() ? split.isTest(index, wanted)
                                   : hardest.contains(index);
          },
          [&](int64_t) {
            for (ArrayRef left(experiments); !left.empty();) {
              advance(done, total);
              const auto some = left.take_front(experimentsInTurn * workers);
              left = left.drop_front(some.size());
              runAll(some, reference, trials);
              for (const std::unique_ptr<Experiment> &experiment : some)
                done += experiment->getWork();
            }
          }))
    return error;

  Sensitivity result{std::vector<double>(plan.tensors.size())};
  std::optional<Distortion> all;
  for (const std::unique_ptr<Experiment> &experiment : experiments) {
    experiment->report(result.noises);
    if (all)
      all->addIndependent(experiment->getDistortion());
    else
      all.emplace(experiment->getDistortion());
  }
  const double sum = llvm::sum_of(result.noises);
  if (sum == 0)
    return result;
  // Each tensor has a worst channel of its own, so their sum is too much.
  result.overlap = std::min(all->getNoiseRatio() / sum, 1.0);
  result.plainShare =
      std::min(all->getNoiseRatio(&Fidelity::plainNoise) / sum, 1.0);
  return result;
}
