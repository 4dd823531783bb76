//===- FitWeight.cpp - Fits an encoding to a constant ---------------------===//

#include "quantizer/Fit/FitWeight.h"

#include "dialect/NN/IR/Constants.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

/// A table of errors is indexed by a magnitude's exponent and nine bits of its
/// mantissa: 16 entries for each step of the finest 8-bit posit. That of a grid
/// that is not symmetric has a second half, for negative values.
static constexpr int tableShift = 14;
static constexpr uint32_t tableSize = 1U << (31 - tableShift);

/// How many of a row's values, besides outliers, the scale search reads.
static constexpr int64_t maxSamples = 4096;
/// The grid and the groups are chosen on this many rows.
static constexpr int64_t maxSampledRows = 32;

/// The input channels that a group may have.
static constexpr std::array<int64_t, 4> groupSizes = {128, 64, 32, 16};

namespace {

struct Term {
  /// Without its sign, if the grid is symmetric.
  float value;
  float importance;
};

/// The non-zero values that share one scale, thinned out if they are many.
class Group {
public:
  Group(ArrayRef<float> values, ArrayRef<float> importance, bool isSymmetric);

  struct Result {
    float scale = 1;
    Energy all;
    Energy bulk;
  };
  Result fit(ArrayRef<float> errorTable, ScaleKind kind) const;

private:
  std::vector<Term> samples;
  std::vector<Term> outliers;
  /// How many values each sample stands for.
  int64_t thinning = 1;
  double signal = 0;
  double bulkSignal = 0;
  double rms = 0;
  float peak = 0;
};

} // namespace

Group::Group(ArrayRef<float> values, ArrayRef<float> importance,
             bool isSymmetric) {
  int64_t count = 0;
  double squares = 0;
  for (float value : values) {
    count += value != 0 ? 1 : 0;
    squares += static_cast<double>(value) * value;
    peak = std::max(peak, std::abs(value));
  }
  if (count == 0)
    return;
  rms = std::sqrt(squares / static_cast<double>(count));
  thinning = divideCeilSigned(count, maxSamples);
  samples.reserve(count / thinning);
  // A golden-ratio sequence cannot fall in step with a filter's taps.
  constexpr uint32_t goldenRatio = 0x9E3779B9;
  const auto limit = static_cast<uint32_t>(UINT32_MAX / thinning);
  uint32_t phase = 0;
  for (auto [column, value] : enumerate(values)) {
    if (value == 0)
      continue;
    Term term{isSymmetric ? std::abs(value) : value,
              importance.empty() ? 1 : importance[column]};
    double energy = static_cast<double>(value) * value * term.importance;
    signal += energy;
    if (std::abs(value) > outlierRatio * rms) {
      outliers.push_back(term);
      continue;
    }
    bulkSignal += energy;
    if (phase <= limit)
      samples.push_back(term);
    phase += goldenRatio;
  }
}

static double sumErrors(ArrayRef<Term> terms, ArrayRef<float> errorTable,
                        float scale) {
  const float reciprocal = 1 / scale;
  auto lookUp = [&](size_t i) {
    auto bits = std::bit_cast<uint32_t>(terms[i].value * reciprocal);
    return errorTable[bits >> tableShift] * terms[i].importance;
  };
  double sum = 0;
  size_t i = 0;
  for (; i + 4 <= terms.size(); i += 4)
    sum += (lookUp(i) + lookUp(i + 1)) + (lookUp(i + 2) + lookUp(i + 3));
  for (; i < terms.size(); ++i)
    sum += lookUp(i);
  return sum;
}

Group::Result Group::fit(ArrayRef<float> errorTable, ScaleKind kind) const {
  if (peak == 0)
    return {};
  auto sumBulkErrors = [&](float scale) {
    return sumErrors(samples, errorTable, scale) *
           static_cast<double>(thinning);
  };
  // With few values a fine search is cheap, and gains most.
  int stride = std::clamp(static_cast<int>(samples.size() / 64), 1, 12);
  auto [scale, noise] = searchScale(kind, rms, peak, stride, [&](float tried) {
    return sumBulkErrors(tried) + sumErrors(outliers, errorTable, tried);
  });
  return {scale,
          {signal, noise},
          {bulkSignal, sumBulkErrors(scale) * scale * scale}};
}

ArrayRef<float> WeightFitter::getErrorTable(const Grid &grid) {
  std::vector<float> &table = errorTables[grid.getKey()];
  if (!table.empty())
    return table;
  constexpr double huge = 0x1p80;
  table.resize(grid.isSymmetric() ? tableSize : 2 * tableSize, huge);
  for (uint32_t index = 0; index < table.size(); ++index) {
    double low = std::bit_cast<float>(index << tableShift);
    double high = std::bit_cast<float>((index + 1) << tableShift);
    if (!std::isfinite(low) || !std::isfinite(high))
      continue;
    double error =
        grid.predictSquaredError((low + high) / 2, std::abs(high - low));
    // Subnormal terms would slow the sums down.
    table[index] = static_cast<float>(std::clamp(error, 1 / huge, huge));
  }
  return table;
}

Fit WeightFitter::fitRows(const WeightProblem &problem, const Grid &grid,
                          ScaleKind scales, int64_t groups, int64_t spacing) {
  const WeightMatrix &matrix = problem.matrix;
  const int64_t columns = matrix.getColumns();
  Fit fit{{.grid = grid, .scales = {}, .groups = groups}};
  const int64_t groupSize = fit.encoding.getGroupSize(columns);
  const int64_t kinds = std::ssize(problem.importance) / columns;
  ArrayRef<float> table = getErrorTable(grid);

  std::vector<Group::Result> results(
      divideCeilSigned(matrix.getRows(), spacing) * groups);
  parallelFor(0, results.size(), [&](size_t index) {
    const int64_t row = static_cast<int64_t>(index) / groups * spacing;
    const int64_t first = static_cast<int64_t>(index) % groups * groupSize;
    const int64_t size = std::min(groupSize, columns - first);
    ArrayRef<float> importance;
    if (kinds != 0)
      importance = problem.importance.slice(
          (row * kinds / matrix.getRows() * columns) + first, size);
    results[index] = Group(matrix.getRow(row).slice(first, size), importance,
                           grid.isSymmetric())
                         .fit(table, scales);
  });

  for (const Group::Result &result : results) {
    fit.encoding.scales.push_back(result.scale);
    fit.all.signal += result.all.signal;
    fit.all.noise += result.all.noise;
    fit.bulk.signal += result.bulk.signal;
    fit.bulk.noise += result.bulk.noise;
  }
  return fit;
}

Fit WeightFitter::fitSampledRows(const WeightProblem &problem,
                                 const SearchSpace &space) {
  const int64_t spacing =
      divideCeilSigned(problem.matrix.getRows(), maxSampledRows);
  auto fitGroups = [&](const Grid &grid, int64_t groups) {
    return fitRows(problem, grid, space.scales, groups, spacing);
  };
  // A bit spent on codes would cut the noise to a quarter.
  auto charge = [&](const Fit &fit) {
    double bits = nn::shortScaleBits *
                  static_cast<double>(fit.encoding.groups) /
                  static_cast<double>(problem.matrix.getColumns());
    return fit.all.noise * std::pow(4, bits);
  };

  const Grid &grid = chooseGrid(
      space, [&](const Grid &tried) { return fitGroups(tried, 1).all.noise; });
  if (const int64_t block = grid.getBlockSize())
    return fitGroups(grid,
                     divideCeilSigned(problem.matrix.getColumns(), block));
  Fit best = fitGroups(grid, 1);
  if (!space.allowsGroups || space.scales == ScaleKind::None)
    return best;
  for (int64_t size : groupSizes) {
    if (problem.inputChannels <= size || problem.inputChannels % size != 0)
      continue;
    Fit grouped = fitGroups(grid, problem.inputChannels / size);
    if (charge(grouped) < charge(best))
      best = std::move(grouped);
  }
  return best;
}

Energy WeightFitter::estimate(const WeightProblem &problem,
                              const SearchSpace &space) {
  return fitSampledRows(problem, space).all;
}

Fit WeightFitter::fit(const WeightProblem &problem, const SearchSpace &space) {
  Fit sampled = fitSampledRows(problem, space);
  if (problem.matrix.getRows() <= maxSampledRows)
    return sampled;
  return fitRows(problem, sampled.encoding.grid, space.scales,
                 sampled.encoding.groups, /*spacing=*/1);
}
