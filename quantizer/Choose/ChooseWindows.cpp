//===- ChooseWindows.cpp - Which tensors trade their tails for speed ------===//
//
// Byte products and Winograd's larger tile need operands that keep to a window.
// That cuts off the tails in which a posit beats int8. So the real library
// shows how many windows a network can bear.
//
//===----------------------------------------------------------------------===//

#include "quantizer/Choose/WindowSteps.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

/// What a balanced plan will pay for twice the speed, in dB.
static constexpr double decibelsOfDoubling = 15;
static constexpr double decibelsOnMicrocontroller = 24;
/// Noise costs nothing until it is this share of int8's: 12 dB under it.
static constexpr double freeShare = 1.0 / 16;
/// It stays this far under int8's noise, 0.5 dB, as other samples will differ.
static constexpr double int8Margin = 0.89;
/// It spends only this much of the room that is left, since what a window clips
/// varies from sample to sample.
static constexpr double spentShare = 0.7;
/// A network that takes less time than this many multiply-adds gains nothing
/// that its user would notice, on a large core and on a small one.
static constexpr double leastTime = 1e6;
static constexpr double leastSmallTime = 1e4;
/// A window clips what calibration never saw, and fewer samples say too little
/// of a tensor's range.
static constexpr int64_t leastSamples = 8;
/// With no data, a weight gets a window if that makes its layer this much
/// quicker, and leaves it this SQNR.
static constexpr double leastUnseenGain = 1.5;
static constexpr double leastUnseenSqnr = 30;
/// Each round builds a library.
static constexpr int maxRounds = 5;

namespace {

/// What the library of a plan does.
struct Outcome {
  /// In each trial, as Fidelity has it.
  std::vector<double> noises;
  /// In the first trial, as int8's is usually given.
  double plainNoise = 0;
  bool holds = true;
};

/// How a measured noise grows with the noise that was predicted, which only
/// orders the steps. It is a line, by least squares.
class NoiseGrowth {
public:
  explicit NoiseGrowth(double guess) : slope(guess) {}

  double predict(const WindowStep &step) const {
    return 1 + (slope * step.addedNoise);
  }

  void add(const WindowStep &step, double growth) {
    products += (growth - 1) * step.addedNoise;
    squares += step.addedNoise * step.addedNoise;
    if (squares > 0)
      slope = std::max(products / squares, 0.0);
  }

private:
  double slope;
  double products = 0;
  double squares = 0;
};

} // namespace

/// Skips each trial that has no limit.
static Expected<Outcome> checkAll(const Plan &plan, Checker &checker,
                                  ArrayRef<double> limits) {
  Outcome outcome;
  for (auto [trial, limit] : enumerate(limits)) {
    Expected<Checker::Result> result =
        std::isinf(limit) ? Checker::Result() : checker.check(plan, trial);
    if (!result)
      return result.takeError();
    outcome.noises.push_back(result->noise);
    outcome.holds &= result->holds;
    if (trial == 0)
      outcome.plainNoise = result->plainNoise;
  }
  return outcome;
}

bool quantizer::canGainByWindows(const Inventory &inventory,
                                 const TimeCosts &costs) {
  return any_of(inventory.getTensors(), [&](const StoredTensor &tensor) {
    auto getCost = [&](int64_t inputSpan, bool hasByteWeights) {
      return costs.narrowProduct(tensor.contraction, inputSpan, hasByteWeights);
    };
    return tensor.contraction && std::min(getCost(posit::byteSpan, true),
                                          getCost(posit::winogradSpan, false)) <
                                     std::max(getCost(wholeSpan, false), 1.0);
  });
}

void quantizer::chooseWindowsUnseen(const WidthProblem &problem,
                                    const Widths &widths) {
  Planner &planner = problem.planner;
  WindowChoices choices;
  for (auto [place, tensor] : enumerate(problem.inventory.getTensors())) {
    auto getCost = [&](bool hasByteWeights) {
      return planner.getTimeCosts().narrowProduct(tensor.contraction, wholeSpan,
                                                  hasByteWeights);
    };
    if (!tensor.contraction || tensor.isTied ||
        planner.getWidth(place, widths) != narrowWidth ||
        getCost(false) < leastUnseenGain * getCost(true))
      continue;
    const std::optional<double> factor =
        planner.estimateWindowNoise(place, narrowWidth, posit::byteSpan);
    if (factor && planner.getBulkSqnr(place, narrowWidth).value_or(0) -
                          (10 * std::log10(*factor)) >=
                      leastUnseenSqnr)
      choices.spans[place] = posit::byteSpan;
  }
  planner.setWindows(choices);
}

namespace {
/// Builds a few libraries, to find the step that is worth most.
struct WindowSearch {
  Expected<WindowStep> run(ArrayRef<WindowStep> steps);

  const WidthProblem &problem;
  const Widths &widths;
  Checker &checker;
  /// With no windows.
  Outcome before;
  /// The most noise in each trial.
  std::vector<double> limits = {};
  /// Plain noise is reckoned as a multiple of what there was before.
  double mostPlainGrowth = HUGE_VAL;
  double freeGrowth = HUGE_VAL;
};
} // namespace

Expected<WindowStep> WindowSearch::run(ArrayRef<WindowStep> steps) {
  Planner &planner = problem.planner;
  const double mostGrowth = limits.front() / before.noises.front();
  const double price = planner.getTimeCosts().isMicrocontroller
                           ? decibelsOnMicrocontroller
                           : decibelsOfDoubling;
  auto getWorth = [&](size_t step, double plain) {
    const double doublings = std::log2(steps[0].time / steps[step].time);
    return (price * doublings) -
           (10 * std::log10(std::max(plain / freeGrowth, 1.0)));
  };
  NoiseGrowth growth(problem.sensitivity.overlap / before.noises.front());
  NoiseGrowth plainGrowth = growth;
  size_t good = 0;
  size_t bad = steps.size();
  double goodWorth = 0;
  // The lines say nothing of the other trials, so a fall there has it bisect.
  bool bisects = false;
  auto choose = [&] {
    size_t best = good;
    double bestWorth = goodWorth;
    for (size_t step : seq(good + 1, bisects ? ((good + bad) / 2) + 1 : bad)) {
      const double plain = plainGrowth.predict(steps[step]);
      if (growth.predict(steps[step]) <= mostGrowth &&
          plain <= mostPlainGrowth && getWorth(step, plain) > bestWorth) {
        best = step;
        bestWorth = getWorth(step, plain);
      }
    }
    return best;
  };

  for (int round = 0; round < maxRounds; ++round) {
    const size_t step = choose();
    if (step == good)
      break;
    planner.setWindows(steps[step].choices);
    Expected<Outcome> after =
        checkAll(planner.makePlan(widths), checker, limits);
    if (!after)
      return after.takeError();
    const double grown = after->noises.front() / before.noises.front();
    const double plain = std::max(after->plainNoise / before.plainNoise, 1.0);
    const bool isFinite = std::isfinite(grown + plain);
    if (isFinite) {
      growth.add(steps[step], grown);
      plainGrowth.add(steps[step], plain);
    }
    const bool isForeseen =
        isFinite && (grown > mostGrowth || plain > mostPlainGrowth);
    const bool isAccurate =
        (after->holds || !before.holds) &&
        std::ranges::equal(after->noises, limits, std::less_equal());
    bisects |= !isForeseen && !isAccurate;
    if (isForeseen || !isAccurate || getWorth(step, plain) <= goodWorth) {
      bad = step;
      // Where noise grows more slowly than the line, the rounds would run out
      // just above the limit. So each further miss steps back more.
      if (good == 0 && round > 0 && isFinite && grown > mostGrowth) {
        const double most =
            steps[step].addedNoise *
            std::pow((mostGrowth - 1) / (grown - 1), 2 << round);
        while (bad > 2 && steps[bad - 1].addedNoise > most)
          --bad;
      }
    } else {
      good = step;
      goodWorth = getWorth(step, plain);
    }
  }
  return steps[good];
}

Error quantizer::chooseWindows(const WidthProblem &problem,
                               const Widths &widths, const Request &request,
                               Checker &checker,
                               function_ref<Expected<Program>()> simulateInt8) {
  if (problem.samples < leastSamples)
    return Error::success();
  Planner &planner = problem.planner;
  const bool isMicrocontroller = planner.getTimeCosts().isMicrocontroller;
  const std::vector<WindowStep> steps =
      findWindowSteps(problem, widths, /*mayClip=*/true);
  const std::vector<WindowStep> unclipped =
      isMicrocontroller ? findWindowSteps(problem, widths, /*mayClip=*/false)
                        : std::vector<WindowStep>();
  if (steps.size() == 1 ||
      steps.front().time < (isMicrocontroller ? leastSmallTime : leastTime))
    return Error::success();
  Expected<std::vector<Trial>> trials =
      checker.listTrials(listProbes(problem.inventory));
  if (!trials || trials->empty())
    return trials.takeError();
  Expected<Outcome> before = checkAll(planner.makePlan(widths), checker,
                                      std::vector<double>(trials->size()));
  if (!before || !std::isnormal(before->plainNoise * before->noises.front()))
    return before.takeError();

  // Where accuracy is short already there is none to spend, unless that is the
  // price of a format that the user named.
  WindowSearch search{problem, widths, checker, *before};
  const bool isBalanced = request.getPreference() == Preference::Balanced;
  const double leastGrowth = request.namesFormat() ? 1 / int8Margin : 1;
  for (auto [trial, noise] : zip(*trials, before->noises)) {
    const double room =
        isBalanced && !trial.isProbe
            ? spentShare * (getTolerableNoise(problem.inventory) - noise)
            : tolerableNoise - noise;
    search.limits.push_back(std::max(noise * leastGrowth, noise + room));
  }

  if (isBalanced) {
    Expected<Program> program = simulateInt8();
    if (!program)
      return program.takeError();
    Expected<Checker::Result> int8 = checker.check(*program, 0);
    if (!int8)
      return int8.takeError();
    const double growth = int8->plainNoise / before->plainNoise;
    search.mostPlainGrowth = std::max(int8Margin * growth, leastGrowth);
    search.freeGrowth = std::max(freeShare * growth, 1.0);
  }
  Expected<WindowStep> best = search.run(steps);
  if (!best)
    return best.takeError();

  // Probes are there to catch clipping. Where nothing is clipped and time is as
  // dear as on a microcontroller, real samples alone decide.
  if (unclipped.size() > 1 && unclipped.back().time < best->time) {
    for (auto [trial, limit] : zip(*trials, search.limits))
      if (trial.isProbe)
        limit = HUGE_VAL;
    Expected<WindowStep> other = search.run(unclipped);
    if (!other)
      return other.takeError();
    if (other->time < best->time)
      *best = *other;
  }
  planner.setWindows(best->choices);
  return Error::success();
}
