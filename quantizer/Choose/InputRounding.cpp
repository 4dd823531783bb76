//===- InputRounding.cpp - Where a product may round its input ------------===//

#include "quantizer/Choose/InputRounding.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

/// As a share of the outputs' signal: 50 dB.
static constexpr double maxNoise = 1e-5;

/// The noise in each element, as a share of its row's energy. It is a bound,
/// which is reached where one element holds all of that.
static constexpr double noisePerEnergy = 1 / (12.0 * INT16_MAX * INT16_MAX);

/// Takes an input to be as large as its weights are small. Empty for a sparse
/// weight, whose zeros may keep inputs of any two sizes apart.
static std::vector<double> guessSquares(const WeightMatrix &weight) {
  std::vector<double> squares(weight.getColumns());
  int64_t zeros = 0;
  for (int64_t row = 0; row < weight.getRows(); ++row)
    for (auto [square, value] : zip(squares, weight.getRow(row))) {
      square += double{value} * value;
      zeros += value == 0;
    }
  if (2 * zeros > weight.getRows() * weight.getColumns())
    return {};
  for (double &square : squares)
    square = 1 / square;
  return squares;
}

bool quantizer::toleratesRoundedInput(
    const WeightMatrix &weight, const std::optional<InputMoments> &moments) {
  const std::vector<double> squares =
      moments ? std::vector<double>(moments->importance.begin(),
                                    moments->importance.end())
              : guessSquares(weight);
  const double energy = sum_of(squares) + (moments ? moments->meanEnergy : 0);
  if (std::ssize(squares) != weight.getColumns() || !std::isfinite(energy))
    return false;

  // Each output counts alike, so that a large one hides no ruined one.
  double noise = 0;
  for (int64_t row = 0; row < weight.getRows(); ++row) {
    double gain = 0;
    double signal = 0;
    for (auto [square, value] : zip(squares, weight.getRow(row))) {
      gain += double{value} * value;
      signal += double{value} * value * square;
    }
    if (gain > 0)
      noise += noisePerEnergy * energy * gain / signal;
  }
  return noise <= maxNoise * static_cast<double>(weight.getRows());
}

double quantizer::estimateByteInputNoise(const WeightMatrix &weight,
                                         const InputMoments &moments) {
  // A row's largest element is a tail of the bulk, or is its largest channel.
  const auto columns = static_cast<double>(weight.getColumns());
  const double mean =
      (sum_of(moments.importance, 0.0) + moments.meanEnergy) / columns;
  const double peak =
      std::max(12 * mean, (4.0 * *max_element(moments.importance)) +
                              (moments.meanEnergy / 2));
  double gain = 0;
  double signal = 0;
  for (int64_t row = 0; row < weight.getRows(); ++row)
    for (auto [square, value] : zip(moments.importance, weight.getRow(row))) {
      gain += double{value} * value;
      signal += double{value} * value * square;
    }
  return signal > 0 ? peak / (12.0 * INT8_MAX * INT8_MAX) * gain / signal : 0;
}
