//===- Calibration.cpp - Chooses plans for a network ----------------------===//

#include "quantizer/Calibration.h"

#include "quantizer/Analysis/Dependents.h"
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

Error Calibration::prepareSimulator(Runner &samples) {
  if (simulator)
    return Error::success();
  return Simulator::create(inventory, samples).moveInto(simulator);
}

/// The first survey also looks for outliers, and is taken again without any.
Expected<Survey> Calibration::observe(SurveyOptions options) {
  progress("calibrating");
  if (Error error = prepareSimulator(*runner))
    return error;
  if (!std::exchange(isScreened, true)) {
    OutlierScreen screen(inventory, runner->countSamples());
    Expected<Survey> survey =
        takeSurvey(inventory, *simulator, *runner, options, &screen, advance);
    if (survey)
      outliers = screen.finish();
    if (!survey || outliers.empty())
      return survey;
  }
  return takeSurvey(inventory, *simulator, *runner, options,
                    /*screen=*/nullptr, advance);
}

Expected<const Survey &> Calibration::getSurvey(SurveyOptions options,
                                                bool needsSamples) {
  const std::pair key(options, needsSamples);
  if (auto found = surveys.find(key); found != surveys.end())
    return found->second;
  if (!runner || !needsSamples)
    return surveys[key] = guessSurvey(inventory, options);
  Survey survey;
  if (Error error = observe(options).moveInto(survey))
    return error;
  // One sample gives a named width its scale, but shows no range.
  // Nor may it correct a bias, which would give it away.
  if (runner->countSamples() == 1)
    for (Findings &findings : survey) {
      findings.isObserved = false;
      findings.moments.reset();
    }
  if (!distrusted.empty()) {
    const Survey guessed = guessSurvey(inventory, options);
    for (const size_t tensor : distrusted)
      survey[tensor] = guessed[tensor];
  }
  return surveys[key] = std::move(survey);
}

static SurveyOptions chooseSurvey(bool hasNarrowWeights,
                                  bool hasNarrowActivations, ScaleKind scales,
                                  const Techniques &techniques) {
  const bool allowsShifts = techniques.shifts && scales != ScaleKind::None;
  return {.shifts = hasNarrowActivations && allowsShifts,
          .rowShifts = allowsShifts,
          .moments = hasNarrowWeights,
          .centres = hasNarrowWeights && techniques.biasCorrection};
}

/// Whether some tensor of a kind may be a posit of less than `width` bits.
static bool mayBeUnder(unsigned width, TensorKind kind,
                       const Inventory &inventory, ArrayRef<Wish> wishes) {
  return any_of(zip(inventory.getTensors(), wishes), [&](const auto &pair) {
    const auto &[tensor, wish] = pair;
    return tensor.kind == kind &&
           wish.format.kind != FormatRequest::Kind::Float &&
           wish.format.width < width;
  });
}

Expected<Sensitivity> Calibration::findNoises(const Plan &plan) {
  if (!runner) {
    std::vector<double> noises;
    transform(plan.tensors, std::back_inserter(noises), getOwnNoise);
    return Sensitivity{std::move(noises)};
  }
  progress("measuring what each tensor's rounding costs");
  return measureNoises(plan, *runner, SampleChoice::HeldOut);
}

Expected<Sensitivity> Calibration::measureNoises(const Plan &plan,
                                                 Runner &samples,
                                                 SampleChoice choice) {
  if (Error error = prepareSimulator(samples))
    return error;
  return measureSensitivity(inventory, *simulator, samples, plan, choice,
                            advance);
}

static void explainWidths(Plan &plan, const Evidence &evidence,
                          const Widths &widths) {
  for (auto [place, entry] : enumerate(plan.tensors)) {
    if (!evidence.planner.isFree(place) || widths[place] <= narrowWidth ||
        !entry.note.empty())
      continue;
    const Facts facts = evidence.inventory.getUses().getFacts(
        evidence.inventory.getTensors()[place].value);
    if (facts.growth == Growth::Steep) {
      entry.note = "widened: the graph does not bound its range";
      continue;
    }
    entry.note = formatv("widened: {0} bits would give", narrowWidth);
    if (std::optional<double> db =
            evidence.planner.getBulkDb(place, narrowWidth))
      entry.note += formatv(" most of its values {0:F1} dB", *db);
    else
      entry.note += " too little";
    if (evidence.samples != 0 && evidence.sensitivity.noises[place] > 0)
      entry.note += formatv(", and the outputs {0:F1} dB",
                            toDecibels(evidence.sensitivity.noises[place]));
  }
}

Expected<Widths> Calibration::chooseWidths(const Evidence &evidence,
                                           const Budget &budget, Judge *judge,
                                           Checker *checker) {
  if (budget.limitsAccuracy())
    return searchWidths(evidence, budget,
                        Widths(evidence.sensitivity.noises.size(), wideWidth),
                        *judge);
  Widths widths = chooseDefaultWidths(evidence);
  auto measure = [&](const Plan &plan, Runner &samples) {
    progress("looking for the tensors to widen");
    return measureNoises(plan, samples, SampleChoice::Any);
  };
  if (checker)
    if (Error error = mendWidths(evidence, *checker, measure, widths))
      return error;
  if (budget.limitsSize())
    return searchWidths(evidence, budget, widths, *judge);
  return widths;
}

Expected<Plan> Calibration::choosePlan(const Request &request, Judge *judge,
                                       Checker *checker) {
  Expected<std::vector<Wish>> wishes = findWishes(inventory, request);
  if (!wishes)
    return wishes.takeError();
  auto mayBe = [&](unsigned width, TensorKind kind) {
    return mayBeUnder(width, kind, inventory, *wishes);
  };
  const bool hasNarrowWeights = mayBe(minPlainWidth, TensorKind::Weight);
  // Shifts would only cost the weights precision where all are to be wide.
  const bool hasNarrowActivations =
      mayBe(minPlainWidth, TensorKind::Activation) &&
      !keepsActivationsWide(inventory, request, runner.has_value());
  Expected<const Survey &> survey =
      getSurvey(chooseSurvey(hasNarrowWeights, hasNarrowActivations,
                             request.scales, request.techniques),
                hasNarrowWeights ||
                    mayBe(PositFormat::maxWidth + 1, TensorKind::Activation));
  if (!survey)
    return survey.takeError();

  progress("rounding the weights");
  std::unique_ptr<Planner> planner;
  if (Error error = Planner::create(inventory, *survey, request, *wishes)
                        .moveInto(planner))
    return error;
  Widths widths(wishes->size(), narrowWidth);
  if (none_of(seq(widths.size()),
              [&](size_t tensor) { return planner->isFree(tensor); }))
    return planner->makePlan(widths, advance);

  Evidence evidence{
      inventory, *planner, {}, runner ? runner->countSamples() : 0, outliers};
  if (Error error = findNoises(planner->makePlan(widths, advance))
                        .moveInto(evidence.sensitivity))
    return error;
  if (Error error = chooseWidths(evidence, request.budget, judge, checker)
                        .moveInto(widths))
    return error;
  Plan plan = planner->makePlan(widths);
  explainWidths(plan, evidence, widths);
  return plan;
}

Expected<std::vector<Culprit>> Calibration::findCulprits(const Plan &plan,
                                                         Runner &samples) {
  Expected<Sensitivity> measured =
      measureNoises(plan, samples, SampleChoice::Any);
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
  if (!runner)
    return createStringError("this needs calibration data");
  Expected<const Survey &> survey = getSurvey(
      chooseSurvey(/*hasNarrowWeights=*/true, /*hasNarrowActivations=*/true,
                   ScaleKind::Any, techniques),
      /*needsSamples=*/true);
  if (!survey)
    return survey.takeError();
  progress("simulating " + toString(baseline));
  // The wide floats are used as people use them, with no scales.
  Encoder encoder(inventory, *survey,
                  getWidth(baseline) < minPlainWidth ? ScaleKind::Any
                                                     : ScaleKind::None,
                  techniques);
  return simulateBaseline(baseline, inventory, *simulator, encoder, advance);
}
