//===- SearchWidths.cpp - The widths that meet a budget -------------------===//

#include "quantizer/Choose/ChooseWidths.h"
#include "quantizer/Choose/Frontier.h"
#include "quantizer/Measure/Samples.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

static constexpr std::array weightWidths = {3U, 4U,  5U,  6U, 7U,
                                            8U, 10U, 12U, 16U};

/// How often an allowance is tightened after the real library overshoots.
static constexpr int maxRounds = 8;

static std::vector<std::vector<unsigned>>
listChoices(const WidthProblem &problem, const Budget &budget,
            const Widths &ceilings) {
  std::vector<std::vector<unsigned>> choices;
  for (auto [place, tensor, ceiling] :
       enumerate(problem.inventory.getTensors(), ceilings)) {
    std::vector<unsigned> &widths = choices.emplace_back();
    if (tensor.kind == TensorKind::Weight)
      widths.assign(weightWidths.begin(), weightWidths.end());
    else if (problem.planner.isObserved(place) &&
             (budget.maxRam || !problem.inventory.isDecoder()))
      widths = {narrowWidth, wideWidth};
    else
      // Narrow activations that were never seen could be ruined in silence,
      // and a decoder's would save nothing but RAM.
      widths = {wideWidth};
    widths.push_back(floatWidth);
    widths = problem.planner.limitWidths(place, widths);
    erase_if(widths, [&](unsigned width) { return width > ceiling; });
  }
  return choices;
}

namespace {
class BudgetSearch {
public:
  BudgetSearch(const WidthProblem &problem, const Budget &budget,
               const Widths &ceilings, Judge &judge)
      : planner(problem.planner), budget(budget), judge(judge),
        split(problem.samples), outliers(problem.outliers),
        frontier(problem.inventory, planner, problem.sensitivity.noises,
                 listChoices(problem, budget, ceilings)) {}

  Expected<Widths> run();

private:
  Expected<bool> isCloseToFloats(const Widths &widths, bool onAllSamples);
  Expected<bool> meetsMetric(const Widths &widths);
  Expected<bool> isAccurate(size_t steps, bool onAllSamples);
  Expected<size_t> countStepsNeeded();
  Expected<bool> tighten(const Widths &widths, int round);

  Planner &planner;
  const Budget &budget;
  Judge &judge;
  SampleSplit split;
  const Outliers &outliers;
  Frontier frontier;
  Allowance allowance;
  std::map<std::pair<Widths, bool>, bool> verdicts;
  std::map<Widths, double> metrics;
};
} // namespace

Expected<bool> BudgetSearch::isCloseToFloats(const Widths &widths,
                                             bool onAllSamples) {
  if (!budget.minSqnr && !budget.maxDrop)
    return true;
  auto [verdict, isNew] = verdicts.try_emplace({widths, onAllSamples});
  if (!isNew)
    return verdict->second;
  Expected<Judge::Accuracy> accuracy =
      judge.measureAccuracy(planner.makePlan(widths), [&](int64_t index) {
        return (onAllSamples || split.isTest(index)) &&
               !outliers.contains(index);
      });
  if (!accuracy)
    return accuracy.takeError();
  // Among few samples, one near tie would outweigh any budget.
  const double drop = std::max(accuracy->foreseenDrop,
                               onAllSamples ? accuracy->countedDrop : 0);
  verdict->second =
      (!budget.minSqnr ||
       (accuracy->decibels >= *budget.minSqnr &&
        accuracy->noise <= getHiddenNoiseLimit(*budget.minSqnr))) &&
      (!budget.maxDrop || drop <= *budget.maxDrop);
  return verdict->second;
}

Expected<bool> BudgetSearch::meetsMetric(const Widths &widths) {
  if (!budget.minMetric)
    return true;
  auto [metric, isNew] = metrics.try_emplace(widths);
  if (isNew)
    if (Error error = judge.measureMetric(planner.makePlan(widths))
                          .moveInto(metric->second))
      return error;
  return metric->second >= *budget.minMetric;
}

Expected<bool> BudgetSearch::isAccurate(size_t steps, bool onAllSamples) {
  const Widths widths = frontier.walk(steps, allowance);
  Expected<bool> isClose = isCloseToFloats(widths, onAllSamples);
  if (!isClose || !*isClose)
    return isClose;
  return meetsMetric(widths);
}

/// Bisects on the samples that rounding never saw, and then goes on until the
/// others agree.
Expected<size_t> BudgetSearch::countStepsNeeded() {
  const size_t total = frontier.getSteps().size();
  if (!budget.limitsAccuracy())
    return total;
  // Each trial is a build, and the last few steps would change little.
  const size_t precision = total / 64;
  size_t low = 0;
  size_t high = total;
  while (low + precision < high) {
    const size_t middle = (low + high) / 2;
    Expected<bool> accurate = isAccurate(middle, /*onAllSamples=*/false);
    if (!accurate)
      return accurate.takeError();
    if (*accurate)
      high = middle;
    else
      low = middle + 1;
  }
  for (size_t stride = precision + 1; high < total; stride *= 2) {
    Expected<bool> accurate = isAccurate(high, /*onAllSamples=*/true);
    if (!accurate)
      return accurate.takeError();
    if (*accurate)
      break;
    high = std::min(high + stride, total);
  }
  return high;
}

/// Takes from the allowance what the real library has too much, and more in
/// each round. Returns whether there was any.
Expected<bool> BudgetSearch::tighten(const Widths &widths, int round) {
  if (!budget.limitsSize())
    return false;
  Expected<Judge::Size> size = judge.measureSize(planner.makePlan(widths));
  if (!size)
    return size.takeError();
  const Allowance taken = frontier.measure(widths);
  bool isOver = false;
  auto limit = [&](std::optional<int64_t> most, int64_t real, int64_t reckoned,
                   int64_t &allowed) {
    if (!most || real <= *most)
      return;
    isOver = true;
    const int64_t margin = round == 0 ? 0 : (reckoned << round) / 512;
    allowed = round + 2 < maxRounds ? reckoned - (real - *most) - margin : 0;
  };
  limit(budget.maxFlash, size->flashBytes, taken.weightBytes,
        allowance.weightBytes);
  limit(budget.maxRam, size->ramBytes, taken.liveBytes, allowance.liveBytes);
  return isOver;
}

Expected<Widths> BudgetSearch::run() {
  Widths widths;
  for (int round = 0; round < maxRounds; ++round) {
    Expected<size_t> steps = countStepsNeeded();
    if (!steps)
      return steps.takeError();
    Widths next = frontier.walk(*steps, allowance);
    if (next == widths)
      break;
    widths = std::move(next);
    Expected<bool> isOver = tighten(widths, round);
    if (!isOver)
      return isOver.takeError();
    if (!*isOver)
      break;
  }
  return widths;
}

Expected<Widths> quantizer::searchWidths(const WidthProblem &problem,
                                         const Budget &budget,
                                         const Widths &ceilings, Judge &judge) {
  return BudgetSearch(problem, budget, ceilings, judge).run();
}
