//===- Scores.cpp - Reads rows of scores as distributions -----------------===//

#include "eval/Scores.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <limits>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr double infinity = std::numeric_limits<double>::infinity();

/// Wide enough for probabilities that were rounded to bfloat16.
static constexpr double sumTolerance = 0.01;

/// A softmax that underflows does not mean that a class is impossible.
static constexpr double leastProbability = std::numeric_limits<float>::min();

namespace {
struct RowFigures {
  double divergence = 0;
  /// Minus the logarithm of the target's probability.
  double referenceLoss = 0;
  double loss = 0;
};
} // namespace

static bool isDistribution(ArrayRef<double> row) {
  return all_of(row, [](double value) { return value >= 0; }) &&
         std::abs(sum_of(row) - 1) <= sumTolerance;
}

static RowFigures compareProbabilities(ArrayRef<double> reference,
                                       ArrayRef<double> values, size_t target) {
  const double referenceSum = sum_of(reference);
  double sum = 0;
  for (const double value : values)
    sum += std::max(value, 0.0);
  auto getLog = [](double value, double total) {
    return std::log(std::max(value / total, leastProbability));
  };
  RowFigures figures{0, -getLog(reference[target], referenceSum),
                     -getLog(values[target], sum)};
  for (auto [expected, value] : zip_equal(reference, values))
    figures.divergence += expected / referenceSum *
                          (getLog(expected, referenceSum) - getLog(value, sum));
  return figures;
}

static double findLargest(ArrayRef<double> row) {
  double largest = -infinity;
  for (const double value : row)
    largest = std::max(largest, value);
  return largest;
}

static RowFigures compareLogits(ArrayRef<double> reference,
                                ArrayRef<double> values, size_t target) {
  const double referenceTop = findLargest(reference);
  const double top = findLargest(values);
  double referenceSum = 0;
  double sum = 0;
  double gaps = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double expected = reference[i] - referenceTop;
    const double value = values[i] - top;
    const double weight = std::exp(expected);
    referenceSum += weight;
    sum += std::exp(value);
    // A class that the reference masks with minus infinity counts for nothing.
    gaps += weight == 0 ? 0 : weight * (expected - value);
  }
  return {(gaps / referenceSum) + std::log(sum / referenceSum),
          std::log(referenceSum) + referenceTop - reference[target],
          std::log(sum) + top - values[target]};
}

void ScoreMeter::addRow(ArrayRef<double> reference, ArrayRef<double> values,
                        std::optional<int64_t> target) {
  const size_t index = target.value_or(0);
  const RowFigures logits = compareLogits(reference, values, index);
  if (std::isnan(logits.referenceLoss))
    return;
  auto add = [&](Totals &totals, const RowFigures &row) {
    totals.divergence +=
        std::isnan(row.divergence) ? infinity : std::max(row.divergence, 0.0);
    if (!target)
      return;
    totals.referenceLoss += row.referenceLoss;
    if (row.loss != row.referenceLoss)
      totals.sampleExcess +=
          std::isnan(row.loss) ? infinity : row.loss - row.referenceLoss;
  };
  add(asLogits, logits);
  probabilities = probabilities && isDistribution(reference);
  if (probabilities)
    add(asProbabilities, compareProbabilities(reference, values, index));
  ++rows;
  sampleTargets += target ? 1 : 0;
}

void ScoreMeter::endSample() {
  for (Totals *totals : {&asLogits, &asProbabilities})
    totals->excess.add(std::exchange(totals->sampleExcess, 0), sampleTargets);
  targets += std::exchange(sampleTargets, 0);
}

double ScoreMeter::getDivergence() const {
  return getTotals().divergence / static_cast<double>(rows);
}

double ScoreMeter::getReferencePerplexity() const {
  return std::exp(getTotals().referenceLoss / static_cast<double>(targets));
}

double ScoreMeter::getPerplexity() const {
  return getReferencePerplexity() * std::exp(getTotals().excess.getMean());
}

double ScoreMeter::getPerplexityChange() const {
  return 100 * std::expm1(getTotals().excess.getMean());
}

std::optional<Interval> ScoreMeter::getPerplexityInterval() const {
  const std::optional<Interval> excess = getTotals().excess.getInterval();
  if (!excess)
    return std::nullopt;
  return Interval{100 * std::expm1(excess->low),
                  100 * std::expm1(excess->high)};
}
