//===- Calibration.cpp - Chooses plans for a network ----------------------===//

#include "quantizer/Calibration.h"

#include "quantizer/Choose/ChooseWidths.h"
#include "quantizer/Measure/Sensitivity.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

Expected<std::unique_ptr<Calibration>>
Calibration::create(mlir::ModuleOp module, Runner *runner, Progress progress,
                    Advance advance) {
  Expected<mlir::func::FuncOp> network = getFusedNetwork(module);
  if (!network)
    return network.takeError();
  return std::unique_ptr<Calibration>(new Calibration(
      *network, runner, std::move(progress), std::move(advance)));
}

Error Calibration::prepareSimulator() {
  if (!runner)
    return createStringError("this needs calibration data");
  if (simulator)
    return Error::success();
  return Simulator::create(inventory, *runner).moveInto(simulator);
}

Expected<const Survey &> Calibration::getSurvey(SurveyOptions options) {
  if (auto found = surveys.find(options); found != surveys.end())
    return found->second;
  progress("calibrating");
  if (Error error = prepareSimulator())
    return error;
  Expected<Survey> survey =
      takeSurvey(inventory, *simulator, *runner, options, advance);
  if (!survey)
    return survey.takeError();
  return surveys[options] = std::move(*survey);
}

static SurveyOptions chooseSurvey(bool hasNarrowWeights,
                                  bool hasNarrowActivations, ScaleKind scales,
                                  const Techniques &techniques) {
  return {.shifts = hasNarrowActivations && techniques.shifts &&
                    scales != ScaleKind::None,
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

Expected<std::vector<double>> Calibration::findNoises(const Plan &plan) {
  if (!runner) {
    std::vector<double> noises;
    transform(plan.tensors, std::back_inserter(noises), getOwnNoise);
    return noises;
  }
  progress("measuring what each tensor's rounding costs");
  if (Error error = prepareSimulator())
    return error;
  return measureSensitivity(inventory, *simulator, *runner, plan, advance);
}

static double toDecibels(double noise) { return -10 * std::log10(noise); }

static void explainWidths(Plan &plan, const Evidence &evidence,
                          const Widths &widths) {
  for (auto [place, entry] : enumerate(plan.tensors)) {
    if (!evidence.planner.isFree(place) || widths[place] <= narrowWidth ||
        !entry.note.empty())
      continue;
    entry.note = formatv("widened: {0} bits would give", narrowWidth);
    if (std::optional<double> db =
            evidence.planner.getBulkDb(place, narrowWidth))
      entry.note += formatv(" most of its values {0:F1} dB", *db);
    if (evidence.samples != 0 && evidence.noises[place] > 0)
      entry.note += formatv(", and the outputs {0:F1} dB",
                            toDecibels(evidence.noises[place]));
  }
}

Expected<Plan> Calibration::choosePlan(const Request &request, Judge *judge) {
  Expected<std::vector<Wish>> wishes = findWishes(inventory, request);
  if (!wishes)
    return wishes.takeError();
  auto mayBe = [&](unsigned width, TensorKind kind) {
    return mayBeUnder(width, kind, inventory, *wishes);
  };
  const bool hasNarrowWeights = mayBe(minPlainWidth, TensorKind::Weight);
  const Survey *survey = &blankSurvey;
  if (runner && (hasNarrowWeights ||
                 mayBe(PositFormat::maxWidth + 1, TensorKind::Activation))) {
    Expected<const Survey &> taken = getSurvey(chooseSurvey(
        hasNarrowWeights, mayBe(minPlainWidth, TensorKind::Activation),
        request.scales, request.techniques));
    if (!taken)
      return taken.takeError();
    survey = &*taken;
  }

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
      inventory, *planner, {}, runner ? runner->countSamples() : 0};
  if (Error error = findNoises(planner->makePlan(widths, advance))
                        .moveInto(evidence.noises))
    return error;
  const Budget &budget = request.budget;
  if (!budget.limitsAccuracy() && !budget.limitsSize())
    widths = chooseDefaultWidths(evidence);
  else if (Error error =
               searchWidths(evidence, budget, *judge).moveInto(widths))
    return error;
  Plan plan = planner->makePlan(widths);
  explainWidths(plan, evidence, widths);
  return plan;
}

Expected<std::vector<Culprit>> Calibration::findCulprits(const Plan &plan) {
  Expected<std::vector<double>> noises = findNoises(plan);
  if (!noises)
    return noises.takeError();
  const double total = sum_of(*noises);
  std::vector<Culprit> culprits;
  for (auto [place, entry, noise] : enumerate(plan.tensors, *noises))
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
  Expected<const Survey &> survey = getSurvey(
      chooseSurvey(/*hasNarrowWeights=*/true, /*hasNarrowActivations=*/true,
                   ScaleKind::Any, techniques));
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
