//===- InputMoments.cpp - What a contraction's weights multiply -----------===//

#include "quantizer/Measure/InputMoments.h"

#include "quantizer/Numerics/Dense.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Parallel.h"

#include <cmath>
#include <numeric>

using namespace llvm;
using namespace pq::quantizer;

static constexpr int64_t pendingVectors = 256;
static constexpr int64_t panelColumns = 256;
static constexpr int64_t minVectors = 16;

/// Each second moment is raised by a share of itself, and more where there were
/// few vectors for each column, since GPTQ would then fit their noise.
static constexpr double leastDamping = 0.01;
static constexpr double scarcityDamping = 0.1;
/// At most this share of the correlations is put down to chance.
static constexpr double maxShrinkage = 0.7;
/// A column that calibration never saw alive still counts for this much of a
/// typical one.
static constexpr double leastImportance = 0.01;

MomentSums::MomentSums(int64_t groups, int64_t columns, int64_t maxBlock)
    : groups(groups), columns(columns), totals(groups * columns) {
  const int64_t size =
      divideCeilSigned(columns, divideCeilSigned(columns, maxBlock));
  for (int64_t group = 0; group < groups; ++group)
    for (int64_t first = 0; first < columns; first += size) {
      const int64_t own = std::min(size, columns - first);
      blocks.push_back(
          {(group * columns) + first, own, std::vector<float>(own * own)});
    }
}

MutableArrayRef<float> MomentSums::append() {
  if (pending.size() == pendingVectors * totals.size())
    flush();
  pending.reserve(pendingVectors * totals.size());
  pending.resize(pending.size() + totals.size());
  return MutableArrayRef(pending).take_back(totals.size());
}

void MomentSums::flush() {
  const int64_t length = std::ssize(totals);
  const MatrixView vectors{pending.data(), length,
                           std::ssize(pending) / length};
  if (vectors.columns == 0)
    return;
  if (origin.empty()) {
    origin.resize(length);
    for (int64_t vector = 0; vector < vectors.columns; ++vector)
      for (int64_t i = 0; i < length; ++i)
        origin[i] +=
            vectors.at(i, vector) / static_cast<float>(vectors.columns);
  }
  for (int64_t vector = 0; vector < vectors.columns; ++vector)
    for (int64_t i = 0; i < length; ++i)
      totals[i] += vectors.at(i, vector) -= origin[i];

  // A depthwise layer has many small blocks, each not worth waking a thread.
  const int64_t panels = divideCeilSigned(blocks.front().size, panelColumns);
  parallelFor(0, blocks.size() * panels, [&](size_t task) {
    Sums &sums = blocks[task / panels];
    const int64_t first = static_cast<int64_t>(task) % panels * panelColumns;
    const int64_t height = sums.size - first;
    if (height <= 0)
      return;
    const int64_t width = std::min(panelColumns, height);
    const MatrixView products{sums.products.data(), sums.size, sums.size};
    getDenseRoutines().addOuterProducts(
        products.slice(first, first, height, width),
        vectors.slice(sums.first + first, 0, height, vectors.columns),
        vectors.slice(sums.first + first, 0, width, vectors.columns));
  });
  count += vectors.columns;
  pending.clear();
}

/// Turns sums about the origin into means about `centre`.
void MomentSums::convertToMoments(Sums &sums, ArrayRef<float> centre) const {
  std::vector<double> mean;
  std::vector<double> bias;
  for (int64_t i = sums.first; i < sums.first + sums.size; ++i) {
    mean.push_back(totals[i] / static_cast<double>(count));
    bias.push_back(mean.back() + origin[i] - centre[i]);
  }
  const double weight = 1 / static_cast<double>(count);
  const MatrixView products{sums.products.data(), sums.size, sums.size};
  for (int64_t j = 0; j < sums.size; ++j)
    for (int64_t i = j; i < sums.size; ++i)
      products.at(i, j) =
          static_cast<float>((products.at(i, j) * weight) -
                             (mean[i] * mean[j]) + (bias[i] * bias[j]));
}

/// Ledoit and Wolf's shrinkage, as a damping: among `count` vectors, chance
/// alone gives a mean squared correlation of 1 / count.
static double findChanceDamping(MatrixView moments, int64_t count) {
  double squares = 0;
  double pairs = 0;
  for (int64_t j = 0; j < moments.columns; ++j)
    for (int64_t i = j + 1; i < moments.rows; ++i)
      if (const double both = double{moments.at(i, i)} * moments.at(j, j);
          both > 0) {
        squares += double{moments.at(i, j)} * moments.at(i, j) / both;
        ++pairs;
      }
  if (squares == 0)
    return 0;
  const double shrinkage =
      std::min(pairs / static_cast<double>(count) / squares, maxShrinkage);
  return shrinkage / (1 - shrinkage);
}

/// Orders, damps and factors `moments`, of which `importance` is the diagonal.
static std::optional<InputMoments::Block>
factorBlock(MatrixView moments, double unit, ArrayRef<float> importance) {
  const int64_t size = moments.rows;
  InputMoments::Block block{std::vector<int64_t>(size),
                            std::vector<float>(size * size)};
  std::iota(block.order.begin(), block.order.end(), 0);
  sort(block.order, [&](int64_t left, int64_t right) {
    return std::pair(importance[left], left) <
           std::pair(importance[right], right);
  });
  const MatrixView factor{block.factor.data(), size, size};
  for (int64_t j = 0; j < size; ++j) {
    factor.at(j, j) = importance[block.order[j]];
    for (int64_t i = j + 1; i < size; ++i) {
      auto [column, row] = std::minmax(block.order[i], block.order[j]);
      factor.at(i, j) = static_cast<float>(moments.at(row, column) / unit);
    }
  }
  if (!getDenseRoutines().factor(factor))
    return std::nullopt;
  return block;
}

std::optional<InputMoments> MomentSums::finish(bool centred) {
  flush();
  pending = std::vector<float>();
  if (count < minVectors)
    return std::nullopt;

  InputMoments moments;
  moments.means.resize(totals.size());
  if (centred)
    // The mean of few vectors is trusted less.
    for (auto [mean, first, total] : zip(moments.means, origin, totals))
      mean = static_cast<float>(((first * static_cast<double>(count)) + total) /
                                static_cast<double>(count + 1));

  std::vector<double> diagonal;
  for (Sums &sums : blocks) {
    convertToMoments(sums, moments.means);
    for (int64_t i = 0; i < sums.size; ++i)
      diagonal.push_back(std::max(sums.products[(i * sums.size) + i], 0.0F));
  }
  const double unit = sum_of(diagonal) / static_cast<double>(diagonal.size());
  if (!std::isnormal(unit))
    return std::nullopt;

  moments.unit = unit;
  for (double mean : moments.means)
    moments.meanEnergy += mean * mean / unit;

  Sums &first = blocks.front();
  const double damping =
      leastDamping +
      std::max(scarcityDamping * static_cast<double>(first.size) /
                   static_cast<double>(count),
               findChanceDamping(
                   {first.products.data(), first.size, first.size}, count));
  for (int64_t group = 0; group < groups; ++group) {
    ArrayRef<double> own = ArrayRef(diagonal).slice(group * columns, columns);
    // Outliers would set a mean.
    std::vector<double> sorted = own.vec();
    std::nth_element(sorted.begin(), sorted.begin() + (columns * 3 / 4),
                     sorted.end());
    const double floor =
        std::max(sorted[columns * 3 / 4] / unit, 1e-6) * leastImportance;
    for (double moment : own)
      moments.importance.push_back(
          static_cast<float>((moment / unit * (1 + damping)) + floor));
  }

  moments.groups.resize(groups);
  for (Sums &sums : blocks) {
    std::optional<InputMoments::Block> block =
        factorBlock({sums.products.data(), sums.size, sums.size}, unit,
                    ArrayRef(moments.importance).slice(sums.first, sums.size));
    sums.products = std::vector<float>();
    if (!block)
      return std::nullopt;
    for (int64_t &column : block->order)
      column += sums.first % columns;
    moments.groups[sums.first / columns].push_back(std::move(*block));
  }
  return moments;
}
