//===- Aim.cpp - Weights that suit a layer's rounded inputs ---------------===//

#include "quantizer/Fit/Aim.h"

#include "quantizer/Numerics/Dense.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;
using namespace pq::quantizer;

static constexpr int64_t pendingPatches = 256;
static constexpr int64_t panelRows = 64;
static constexpr int64_t largestBlock = 5120;

/// With this many patches for each column, half of the regression is trusted.
static constexpr double patchesForHalf = 3;

AimFitter::AimFitter(WeightMatrix exact, int64_t groups)
    : weights(std::move(exact)), groups(groups),
      byColumns(swapAxes(
          {weights.getRow(0).data(), static_cast<size_t>(rows * columns)}, rows,
          columns)),
      sums(groups, columns, largestBlock), products(rows * columns),
      errorSums(rows) {}

void AimFitter::add(ArrayRef<float> exact, ArrayRef<float> rounded) {
  copy(rounded, sums.append().begin());
  append_range(inputs, rounded);
  for (auto [wanted, given] : zip_equal(exact, rounded))
    inputErrors.push_back(wanted - given);
  if (++count % pendingPatches == 0)
    flush();
}

void AimFitter::forEachPanel(function_ref<void(Panel)> visit) const {
  const int64_t groupRows = rows / groups;
  const int64_t panels = divideCeilSigned(groupRows, panelRows);
  parallelFor(0, groups * panels, [&](size_t task) {
    const int64_t group = static_cast<int64_t>(task) / panels;
    const int64_t skipped = static_cast<int64_t>(task) % panels * panelRows;
    visit({group, (group * groupRows) + skipped,
           std::min(panelRows, groupRows - skipped)});
  });
}

void AimFitter::flush() {
  const int64_t patches = std::ssize(inputs) / (groups * columns);
  if (patches == 0)
    return;
  forEachPanel([&](Panel panel) {
    const auto [group, first, height] = panel;
    auto view = [&](std::vector<float> &all) {
      return MatrixView{&all[group * columns], columns, patches,
                        groups * columns};
    };
    std::vector<float> storage(height * patches);
    const MatrixView errors{storage.data(), height, patches};
    getDenseRoutines().addProduct(
        errors, {&byColumns[first], height, columns, rows}, view(inputErrors));
    getDenseRoutines().addOuterProducts(
        {&products[first * columns], columns, height}, view(inputs), errors);
    for (auto [place, error] : enumerate(storage))
      errorSums[first + (place % height)] += error;
  });
  inputs.clear();
  inputErrors.clear();
}

void AimFitter::correct(Panel panel, const InputMoments &moments,
                        double trust) {
  const auto [group, first, height] = panel;
  const ArrayRef<float> means =
      ArrayRef(moments.means).drop_front(group * columns);
  for (const InputMoments::Block &block : moments.groups[group]) {
    const int64_t size = std::ssize(block.order);
    std::vector<float> changes;
    for (int64_t row = first; row < first + height; ++row)
      for (const int64_t column : block.order)
        changes.push_back(static_cast<float>(
            (products[(row * columns) + column] -
             (errorSums[row] * means[column])) *
            trust / static_cast<double>(count) / moments.unit));
    getDenseRoutines().solve(
        {changes.data(), size, height},
        {const_cast<float *>(block.factor.data()), size, size});
    for (auto [place, change] : enumerate(changes)) {
      float &weight =
          weights.getRow(first + static_cast<int64_t>(place) /
                                     size)[block.order[place % size]];
      // A zero may be there by design.
      if (weight != 0 && std::isfinite(change))
        weight += change;
    }
  }
}

std::optional<Aim> AimFitter::finish(bool centred) {
  flush();
  std::optional<InputMoments> moments = sums.finish(centred);
  if (!moments || !std::isfinite(sum_of(errorSums)))
    return std::nullopt;
  const auto patches = static_cast<double>(count);
  // Each block of columns would explain the same error.
  const double trust =
      patches / (patches + (patchesForHalf * static_cast<double>(columns))) /
      static_cast<double>(moments->groups.front().size());
  forEachPanel([&](Panel panel) { correct(panel, *moments, trust); });
  std::vector<float> meanErrors;
  if (centred)
    for (const double sum : errorSums)
      meanErrors.push_back(static_cast<float>(sum / (patches + 1)));
  return Aim{std::move(weights), std::move(*moments), std::move(meanErrors)};
}
