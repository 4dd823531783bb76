//===- Emphasis.cpp - What the leading scores are made of -----------------===//
//
// A class's score matters only for inputs that make it lead, and those are
// large just where its weights are. Calibration sees few inputs of each class,
// or none, so one model serves all rows: an input's mean goes by its weight,
// and its variance by the square of a positive weight.
//
//===----------------------------------------------------------------------===//

#include "quantizer/Fit/Emphasis.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numeric>

using namespace llvm;
using namespace pq::quantizer;

/// The rows that contend for each input.
static constexpr int64_t contenders = 2;

/// The other scores count too, so the leaders' moments have only this weight.
static constexpr double leaderShare = 0.4;

namespace {
/// The least-squares slope of y on x, and 0 if it is negative or undefined.
class Slope {
public:
  void add(double x, double y) {
    ++count;
    sumX += x;
    sumY += y;
    squares += x * x;
    products += x * y;
  }

  double get() const {
    const double slope = ((count * products) - (sumX * sumY)) /
                         ((count * squares) - (sumX * sumX));
    return slope > 0 && std::isfinite(slope) ? slope : 0;
  }

private:
  double count = 0;
  double sumX = 0;
  double sumY = 0;
  double squares = 0;
  double products = 0;
};
} // namespace

static void subtractMeans(WeightMatrix &vectors) {
  std::vector<double> sums(vectors.getColumns());
  for (const int64_t row : seq(vectors.getRows()))
    for (auto [sum, value] : zip_equal(sums, vectors.getRow(row)))
      sum += value;
  for (const int64_t row : seq(vectors.getRows()))
    for (auto [sum, value] : zip_equal(sums, vectors.getRow(row)))
      value -= static_cast<float>(sum / static_cast<double>(vectors.getRows()));
}

/// Each input, with each of the rows that score highest on it.
static std::vector<std::pair<int64_t, int64_t>>
findLeaders(const WeightMatrix &weights, const WeightMatrix &inputs) {
  std::vector<std::pair<int64_t, int64_t>> leaders;
  for (const int64_t input : seq(inputs.getRows())) {
    const ArrayRef<float> values = inputs.getRow(input);
    std::vector<std::pair<double, int64_t>> scores;
    for (const int64_t row : seq(weights.getRows()))
      scores.emplace_back(std::inner_product(values.begin(), values.end(),
                                             weights.getRow(row).begin(), 0.0),
                          row);
    sort(scores);
    for (const auto &[score, row] : ArrayRef(scores).take_back(contenders))
      leaders.emplace_back(input, row);
  }
  return leaders;
}

static double squareIfPositive(double weight) {
  return weight > 0 ? weight * weight : 0;
}

Emphasis pq::quantizer::findEmphasis(const WeightMatrix &weights,
                                     ArrayRef<int> shifts,
                                     ArrayRef<float> inputs,
                                     const InputMoments &moments) {
  // Training ties weights to inputs in the model's own units.
  WeightMatrix trained = weights;
  trained.shift(shifts, 1);
  const int64_t columns = weights.getColumns();
  WeightMatrix deviations(inputs, {std::ssize(inputs) / columns, columns}, 0);
  deviations.shift(shifts, -1);
  subtractMeans(deviations);

  const auto leaders = findLeaders(trained, deviations);
  auto regress = [&](auto getPoint) {
    Slope slope;
    for (const auto &[input, row] : leaders)
      for (auto [weight, value] :
           zip_equal(trained.getRow(row), deviations.getRow(input))) {
        const auto [x, y] = getPoint(weight, value);
        slope.add(x, y);
      }
    return slope.get();
  };
  const double mean = regress(
      [](double weight, double value) { return std::pair(weight, value); });
  const double variance = regress([&](double weight, double value) {
    return std::pair(squareIfPositive(weight),
                     std::pow(value - (mean * weight), 2));
  });

  // Damping has raised the moments that these stand beside.
  const double share = leaderShare * sum_of(moments.importance, 0.0) /
                       static_cast<double>(columns) / moments.unit;
  Emphasis emphasis{trained, trained};
  for (const int64_t row : seq(weights.getRows())) {
    for (float &value : emphasis.means.getRow(row))
      value = static_cast<float>(std::sqrt(share) * mean * value);
    for (float &value : emphasis.variances.getRow(row))
      value = static_cast<float>(share * variance * squareIfPositive(value));
  }
  emphasis.means.shift(shifts, 1);
  emphasis.variances.shift(shifts, 2);
  return emphasis;
}
