//===- Calibration.cpp - Chooses plans for a network ----------------------===//

#include "quantizer/Calibration.h"

#include "quantizer/Analysis/Inventory.h"
#include "quantizer/Choose/Reconstruct.h"
#include "quantizer/Measure/Fidelity.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

bool Calibration::distrustInput(unsigned input) {
  const std::vector<size_t> dependents = findDependents(inventory, input);
  append_range(distrusted, dependents);
  return !dependents.empty();
}

Error Calibration::prepareSimulator(CalibrationSet &samples) {
  if (simulator)
    return Error::success();
  return Simulator::create(inventory, samples).moveInto(simulator);
}

/// The first pass also looks for outliers. If it finds any, it is repeated
/// without them.
Expected<Statistics> Calibration::observe(StatisticsOptions options) {
  progress("calibrating");
  if (Error error = prepareSimulator(*dataset))
    return error;
  if (!std::exchange(isScreened, true)) {
    OutlierScreen screen(inventory, dataset->countSamples());
    Expected<Statistics> statistics = collectStatistics(
        inventory, *simulator, *dataset, options, &screen, advance);
    if (statistics)
      outliers = screen.finish();
    if (!statistics || outliers.empty())
      return statistics;
  }
  return collectStatistics(inventory, *simulator, *dataset, options,
                           /*screen=*/nullptr, advance);
}

Expected<const Statistics &>
Calibration::getStatistics(StatisticsOptions options, bool needsSamples) {
  const std::pair key(options, needsSamples);
  if (auto found = cachedStatistics.find(key); found != cachedStatistics.end())
    return found->second;
  if (!dataset || !needsSamples)
    return cachedStatistics[key] = deriveStatistics(inventory, options);
  Statistics statistics;
  if (Error error = observe(options).moveInto(statistics))
    return error;
  // One sample can set a scale, but cannot show a range. It must not correct a
  // bias either, since the sample could be recovered from that.
  if (dataset->countSamples() == 1)
    for (TensorStatistics &observed : statistics) {
      observed.isObserved = false;
      observed.moments.reset();
    }
  if (!distrusted.empty()) {
    const Statistics guessed = deriveStatistics(inventory, options);
    for (const size_t tensor : distrusted)
      statistics[tensor] = guessed[tensor];
  }
  return cachedStatistics[key] = std::move(statistics);
}

static StatisticsOptions chooseStatistics(bool hasNarrowWeights, Shifts shifts,
                                          ScaleKind scales,
                                          const Techniques &techniques) {
  const bool allowsShifts = techniques.shifts && scales != ScaleKind::None;
  return {.shifts = allowsShifts ? shifts : Shifts::None,
          .rowShifts = allowsShifts,
          .moments = hasNarrowWeights,
          .centres = hasNarrowWeights && techniques.biasCorrection};
}

/// Centring needs an offset, and narrow tensors of one relative precision.
static Shifts chooseShifts(const Request &request) {
  auto isEven = [](const FormatRequest &format) {
    return format.kind == FormatRequest::Kind::Float ||
           format.width >= minPlainWidth || format.es.value_or(0) >= 2;
  };
  return request.techniques.offsets && !request.core &&
                 isEven(request.weights) && isEven(request.activations)
             ? Shifts::Centred
             : Shifts::Balanced;
}

/// Whether some tensor of a kind may be a posit of less than `width` bits.
static bool mayBeUnder(unsigned width, TensorKind kind,
                       const Inventory &inventory,
                       ArrayRef<RequestedFormat> requested) {
  return any_of(zip(inventory.getTensors(), requested), [&](const auto &pair) {
    const auto &[tensor, asked] = pair;
    return tensor.kind == kind &&
           asked.format.kind != FormatRequest::Kind::Float &&
           asked.format.width < width;
  });
}

Expected<Sensitivity> Calibration::findNoises(const Plan &plan) {
  if (!dataset) {
    std::vector<double> noises;
    transform(plan.tensors, std::back_inserter(noises), getOwnNoise);
    return Sensitivity{std::move(noises)};
  }
  progress("measuring what each tensor's rounding costs");
  return measureNoises(plan, *dataset, SampleChoice::HeldOut);
}

Expected<Sensitivity> Calibration::measureNoises(const Plan &plan,
                                                 CalibrationSet &samples,
                                                 SampleChoice choice) {
  if (Error error = prepareSimulator(samples))
    return error;
  return measureSensitivity(inventory, *simulator, samples, plan, choice,
                            advance);
}

static void explainWidths(Plan &plan, const WidthProblem &problem,
                          const Widths &widths) {
  for (auto [place, entry] : enumerate(plan.tensors)) {
    if (!problem.planner.isFree(place) || widths[place] <= narrowWidth ||
        !entry.note.empty())
      continue;
    const Facts facts = problem.inventory.getUses().getFacts(
        problem.inventory.getTensors()[place].value);
    if (facts.growth == Growth::Steep) {
      entry.note = "widened: the graph does not bound its range";
      continue;
    }
    entry.note = formatv("widened: {0} bits would give", narrowWidth);
    if (std::optional<double> db =
            problem.planner.getBulkSqnr(place, narrowWidth))
      entry.note += formatv(" most of its values {0:F1} dB", *db);
    else
      entry.note += " too little";
    if (problem.samples != 0 && problem.sensitivity.noises[place] > 0)
      entry.note += formatv(", and the outputs {0:F1} dB",
                            toDecibels(problem.sensitivity.noises[place]));
  }
}

Expected<Widths> Calibration::chooseWidths(const WidthProblem &problem,
                                           const Budget &budget, Judge *judge,
                                           Checker *checker) {
  if (budget.limitsAccuracy())
    return searchWidths(problem, budget,
                        Widths(problem.sensitivity.noises.size(), wideWidth),
                        *judge);
  Widths widths = chooseDefaultWidths(problem);
  auto measure = [&](const Plan &plan, CalibrationSet &samples) {
    progress("looking for the tensors to widen");
    return measureNoises(plan, samples, SampleChoice::Any);
  };
  if (checker && (!inventory.isDecoder() || checker->followsFall()))
    if (Error error = refineWidths(problem, *checker, measure, widths))
      return error;
  if (budget.limitsSize())
    return searchWidths(problem, budget, widths, *judge);
  return widths;
}

Expected<Plan> Calibration::choosePlan(const Request &request, Judge *judge,
                                       Checker *checker) {
  Expected<std::vector<RequestedFormat>> requested =
      resolveFormats(inventory, request);
  if (!requested)
    return requested.takeError();
  auto mayBe = [&](unsigned width, TensorKind kind) {
    return mayBeUnder(width, kind, inventory, *requested);
  };
  const bool hasNarrowWeights = mayBe(minPlainWidth, TensorKind::Weight);
  // Shifts would only cost the weights precision where all are to be wide.
  const bool hasNarrowActivations =
      mayBe(minPlainWidth, TensorKind::Activation) &&
      !keepsActivationsWide(inventory, request, dataset.has_value());
  Expected<const Statistics &> statistics = getStatistics(
      chooseStatistics(hasNarrowWeights,
                       hasNarrowActivations ? chooseShifts(request)
                                            : Shifts::None,
                       request.scales, request.techniques),
      hasNarrowWeights ||
          mayBe(PositFormat::maxWidth + 1, TensorKind::Activation));
  if (!statistics)
    return statistics.takeError();

  progress("rounding the weights");
  std::unique_ptr<Planner> planner;
  if (Error error = Planner::create(inventory, *statistics, request, *requested)
                        .moveInto(planner))
    return error;
  Expected<Plan> plan =
      searchPlan(*planner, request, hasNarrowActivations, judge, checker);
  if (plan && request.techniques.reconstruction)
    if (Error error = reconstructPlan(*planner, *plan))
      return error;
  return plan;
}

Error Calibration::reconstructPlan(Planner &planner, Plan &plan) {
  const ArrayRef<StoredTensor> tensors = inventory.getTensors();
  std::vector<size_t> compensated;
  for (auto [place, entry] : enumerate(plan.tensors))
    if (entry.assignment &&
        planner.getEncoder().usesGptq(place, entry.assignment->format.width))
      compensated.push_back(place);
  if (compensated.empty())
    return Error::success();

  progress("reconstructing layer by layer");
  RoundedNetwork network(inventory, *simulator);
  for (auto [tensor, entry] : zip_equal(tensors, plan.tensors)) {
    if (entry.assignment && entry.kind == TensorKind::Weight)
      setPlannedWeight(network.getWeights(), tensor, entry);
    else if (entry.assignment)
      network.setRounder(tensor.value, Rounder(*entry.assignment));
  }
  auto refit = [&](size_t place, const Aim &aim) {
    planner.refit(place, plan.tensors[place], aim);
    setPlannedWeight(network.getWeights(), tensors[place], plan.tensors[place]);
  };
  return reconstruct(inventory, *simulator, *dataset, planner.getEncoder(),
                     network, compensated, refit, advance);
}

Expected<Plan> Calibration::searchPlan(Planner &planner, const Request &request,
                                       bool hasNarrowActivations, Judge *judge,
                                       Checker *checker) {
  Widths widths(inventory.getTensors().size(), narrowWidth);
  // A decoder is too large to measure tensor by tensor unless it must be, and
  // windows would not speed up the reading of its weights.
  const bool skipsWindows =
      inventory.isDecoder() && request.getPreference() != Preference::Speed;
  const bool skipsSearch = skipsWindows && !request.budget.limitsAccuracy() &&
                           !request.budget.limitsSize() &&
                           !(checker && checker->followsFall());
  const bool seeksWindows = checker && dataset && !skipsWindows &&
                            request.getPreference() != Preference::Accuracy &&
                            canGainByWindows(inventory, request.timeCosts);
  const bool hasFreeWidths = any_of(seq(widths.size()), [&](size_t tensor) {
    return planner.isFree(tensor);
  });
  if (!hasFreeWidths && !seeksWindows)
    return planner.makePlan(widths, advance);

  WidthProblem problem{
      inventory, planner, {}, dataset ? dataset->countSamples() : 0, outliers};
  problem.prefersAccuracy = request.preference == Preference::Accuracy;
  if (skipsSearch) {
    problem.sensitivity.noises.resize(widths.size());
    return planner.makePlan(chooseDefaultWidths(problem), advance);
  }
  if (inventory.isDecoder() && !hasNarrowActivations)
    for (auto [tensor, width] : zip_equal(inventory.getTensors(), widths))
      width = tensor.kind == TensorKind::Weight ? width : floatWidth;
  if (Error error = findNoises(planner.makePlan(widths, advance))
                        .moveInto(problem.sensitivity))
    return error;
  if (hasFreeWidths)
    if (Error error = chooseWidths(problem, request.budget, judge, checker)
                          .moveInto(widths))
      return error;
  auto simulateInt8 = [&]() -> Expected<Program> {
    // The plans that it stands beside are not yet reconstructed either.
    Techniques techniques = request.techniques;
    techniques.reconstruction = false;
    Expected<Simulation> int8 = simulate(Baseline::getInt8(), techniques);
    return int8 ? Expected<Program>(int8->program) : int8.takeError();
  };
  if (!dataset && !skipsWindows &&
      request.getPreference() != Preference::Accuracy)
    chooseWindowsUnseen(problem, widths);
  if (seeksWindows)
    if (Error error =
            chooseWindows(problem, widths, request, *checker, simulateInt8))
      return error;
  Plan plan = planner.makePlan(widths);
  explainWidths(plan, problem, widths);
  return plan;
}

Expected<std::vector<Culprit>>
Calibration::findCulprits(const Plan &plan, CalibrationSet &samples,
                          SampleChoice choice) {
  Expected<Sensitivity> measured = measureNoises(plan, samples, choice);
  if (!measured)
    return measured.takeError();
  const double total = sum_of(measured->noises);
  std::vector<Culprit> culprits;
  for (auto [place, entry, noise] : enumerate(plan.tensors, measured->noises))
    if (noise > 0)
      culprits.push_back({entry.name, entry.kind, inventory.getNodes(place),
                          entry.assignment->format, noise / total,
                          toDecibels(noise)});
  sort(culprits, [](const Culprit &left, const Culprit &right) {
    return std::tie(right.share, left.tensor) <
           std::tie(left.share, right.tensor);
  });
  return culprits;
}

Expected<Simulation> Calibration::simulate(Baseline baseline,
                                           Techniques techniques) {
  if (!dataset)
    return createStringError("this needs calibration data");
  auto observe = [&](bool forWeights, Shifts shifts) {
    return getStatistics(
        chooseStatistics(forWeights, shifts, ScaleKind::Any, techniques),
        /*needsSamples=*/true);
  };
  Expected<const Statistics &> balanced = observe(true, Shifts::Balanced);
  if (!balanced)
    return balanced.takeError();
  // Powers of two hardly change how such weights round, so their moments serve.
  const bool centres = techniques.offsets && baseline.weights->isFp8() &&
                       baseline.activations->isFp8();
  Expected<const Statistics &> ofActivations =
      observe(!centres, centres ? Shifts::Centred : Shifts::Balanced);
  if (!ofActivations)
    return ofActivations.takeError();
  progress("simulating " + toString(baseline));
  Encoder weights(inventory, *balanced, ScaleKind::Any, techniques);
  const Encoder activations(inventory, *ofActivations, ScaleKind::Any,
                            techniques);
  return simulateBaseline(baseline, inventory, *simulator, weights, activations,
                          techniques.reconstruction ? &*dataset : nullptr,
                          advance);
}
