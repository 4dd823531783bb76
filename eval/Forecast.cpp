//===- Forecast.cpp - What a library should do on unseen samples ----------===//

#include "eval/Forecast.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numeric>
#include <utility>

using namespace llvm;
using namespace pq::eval;

static constexpr double standardErrors = 2;
static constexpr int64_t maxRivals = 4;
static constexpr size_t maxSamples = 8192;

void DecibelForecast::add(ArrayRef<double> reference, ArrayRef<double> values) {
  double ownSignal = 0;
  double ownNoise = 0;
  for (auto [exact, value] : zip_equal(reference, values)) {
    if (std::isfinite(exact) && std::isfinite(value)) {
      ownSignal += exact * exact;
      ownNoise += (value - exact) * (value - exact);
    } else if (exact != value && !(std::isnan(exact) && std::isnan(value))) {
      ownNoise = INFINITY;
    }
  }
  signal += ownSignal;
  noise += ownNoise;
  signalSquares += ownSignal * ownSignal;
  noiseSquares += ownNoise * ownNoise;
  products += ownSignal * ownNoise;
}

double DecibelForecast::getDecibels() const {
  if (noise == 0)
    return INFINITY;
  if (signal == 0 || !std::isfinite(noise))
    return -INFINITY;
  const double ratio = noise / signal;
  const double residuals =
      noiseSquares - (2 * ratio * products) + (ratio * ratio * signalSquares);
  return -10 *
         std::log10(ratio + (standardErrors *
                             std::sqrt(std::max(residuals, 0.0)) / signal));
}

/// Unlike a distribution, the scores of separate sigmoids need not sum to 1.
static bool areProbabilities(ArrayRef<double> scores) {
  return all_of(scores, [](double score) { return score >= 0 && score <= 1; });
}

/// The chosen class, and then its rivals. None if a score is NaN.
static std::vector<size_t> rankClasses(ArrayRef<double> scores) {
  if (any_of(scores, [](double score) { return std::isnan(score); }))
    return {};
  std::vector<size_t> classes(scores.size());
  std::iota(classes.begin(), classes.end(), 0);
  const int64_t kept = std::min(maxRivals + 1, std::ssize(classes));
  std::partial_sort(
      classes.begin(), classes.begin() + kept, classes.end(),
      [&](size_t left, size_t right) { return scores[left] > scores[right]; });
  classes.resize(kept);
  return classes;
}

static std::vector<double> findMargins(ArrayRef<double> scores,
                                       ArrayRef<size_t> classes,
                                       bool takesLogarithm) {
  auto getLogit = [&](size_t index) {
    constexpr double leastProbability = 1e-30;
    return takesLogarithm ? std::log(std::max(scores[index], leastProbability))
                          : scores[index];
  };
  std::vector<double> margins;
  for (size_t rank = 1; rank < classes.size(); ++rank)
    margins.push_back(getLogit(classes.front()) - getLogit(classes[rank]));
  return margins;
}

void Margins::add(ArrayRef<double> scores, std::optional<int64_t> label) {
  if (samples.size() == maxSamples)
    return;
  std::vector<size_t> classes = rankClasses(scores);
  if (label && !classes.empty() && std::cmp_not_equal(classes.front(), *label))
    erase_if(classes, [&, chosen = classes.front()](size_t index) {
      return index != chosen && std::cmp_not_equal(index, *label);
    });
  samples.push_back(findMargins(scores, classes, areProbabilities(scores)));
}

double Margins::predictFlips(double variance) const {
  if (variance == 0 || samples.empty())
    return 0;
  if (!std::isfinite(variance))
    return 1;
  double flips = 0;
  for (ArrayRef<double> margins : samples) {
    double holds = 1;
    for (double margin : margins)
      holds *= 1 - (std::erfc(margin / std::sqrt(2 * variance)) / 2);
    flips += 1 - holds;
  }
  return flips / static_cast<double>(samples.size());
}

void MarginNoise::add(ArrayRef<double> reference, ArrayRef<double> scores) {
  const std::vector<size_t> classes = rankClasses(reference);
  const bool takesLogarithm = areProbabilities(reference);
  for (auto [exact, margin] :
       zip(findMargins(reference, classes, takesLogarithm),
           findMargins(scores, classes, takesLogarithm))) {
    if (!std::isfinite(exact))
      continue;
    // A distant rival may be rounded coarsely, and to no harm.
    const double nearness = 1 / (1 + (exact * exact / 4));
    squares += nearness * (margin - exact) * (margin - exact);
    weight += nearness;
  }
}
