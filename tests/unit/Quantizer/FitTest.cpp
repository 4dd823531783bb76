//===- FitTest.cpp - Holds the searches to real rounding ------------------===//

#include "quantizer/Fit/FitActivation.h"
#include "quantizer/Fit/FitWeight.h"
#include "tests/unit/Quantizer/Support.h"

#include <bit>

using namespace pq;
using namespace pq::quantizer;

static constexpr int64_t size = 32768;

static SearchSpace getSpace(unsigned width = 8, std::optional<unsigned> es = {},
                            Rounding rounding = Rounding::Nearest) {
  return {.grids = listPositGrids(width, es, rounding,
                                  rounding == Rounding::Nearest),
          .fastAllowance = 1.41,
          .allowsOffset = true};
}

static Assignment toAssignment(const Fit &fit) {
  const Encoding &encoding = fit.encoding;
  return {.format = *encoding.grid.getPosit(),
          .scales = encoding.scales,
          .offset = encoding.offset,
          .flush = encoding.grid.flushes()};
}

static Fit fitStream(llvm::ArrayRef<float> values,
                     const SearchSpace &space = getSpace()) {
  Histogram histogram;
  histogram.add(values.take_front(values.size() / 2));
  histogram.add(values.drop_front(values.size() / 2));
  return fitActivation(histogram, space);
}

static Fit fitRow(llvm::ArrayRef<float> values,
                  const SearchSpace &space = getSpace()) {
  const WeightMatrix matrix(values, {std::ssize(values)}, std::nullopt);
  return WeightFitter().fit({matrix}, space);
}

/// The best that any of a fine sweep of scales really gives.
static double sweepScales(Assignment assignment, llvm::ArrayRef<float> values) {
  double best = 0;
  for (int step = -32; step <= 64; ++step) {
    assignment.scales = {std::exp2(static_cast<float>(step) / 8)};
    best = std::max(best, measureDb(assignment, {size}, values));
  }
  return best;
}

TEST(Histogram, TellsInfinityFromNaN) {
  Histogram histogram;
  histogram.add({-3, 0, 5});
  EXPECT_EQ(histogram.getMin(), -3);
  EXPECT_EQ(histogram.getMax(), 5);
  EXPECT_EQ(histogram.getBins().size(), 2U);
  EXPECT_FALSE(histogram.hasInfinity());
  histogram.add({-INFINITY});
  EXPECT_TRUE(histogram.hasInfinity());
  EXPECT_FALSE(histogram.hasNaN());
  histogram.add({std::bit_cast<float>(0xFF800001)});
  EXPECT_TRUE(histogram.hasNaN());
}

TEST(Fit, PredictsTheErrorOfEveryWidthAndRounding) {
  std::vector<float> values = drawRectified(size);
  for (Rounding rounding : {Rounding::Nearest, Rounding::Truncate}) {
    for (unsigned width : {3, 4, 6, 8, 12, 16, 20}) {
      SCOPED_TRACE(width);
      const SearchSpace space = getSpace(width, {}, rounding);
      for (const Fit &fit : {fitStream(values, space), fitRow(values, space)})
        EXPECT_NEAR(fit.all.getSqnr().value_or(0),
                    measureDb(toAssignment(fit), {size}, values), 0.5);
    }
  }
}

TEST(Fit, ComesCloseToAnExhaustiveSweep) {
  std::vector<float> values = drawNormal(size, 3);
  for (const SearchSpace &space :
       {getSpace(4, 0), getSpace(8, 0), getSpace(8, 2), getSpace(16, 1)}) {
    for (const Fit &fit : {fitStream(values, space), fitRow(values, space)})
      EXPECT_GT(measureDb(toAssignment(fit), {size}, values),
                sweepScales(toAssignment(fit), values) - 0.3);
  }
}

TEST(Fit, PrefersTheFastFormatUnlessAnotherIsClearlyBetter) {
  auto chooseEs = [](unsigned width, double noiseOfOthers) {
    const SearchSpace space = getSpace(width);
    return chooseGrid(space,
                      [&](const Grid &grid) {
                        return grid.getPosit()->es == 0 ? 1 : noiseOfOthers;
                      })
        .getPosit()
        ->es;
  };
  EXPECT_EQ(chooseEs(8, 0.8), 0U);
  EXPECT_EQ(chooseEs(8, 0.6), 1U);
  EXPECT_EQ(chooseEs(16, 0.8), 1U);
  EXPECT_EQ(toAssignment(fitStream(drawNormal(size))).format.es, 0U);
  EXPECT_GT(toAssignment(fitStream(drawHeavyTailed(size))).format.es, 0U);
}

TEST(FitActivation, OffsetsOneSidedValuesAndKeepsZero) {
  std::vector<float> values = drawRectified(size);
  Assignment assignment = toAssignment(fitStream(values));
  EXPECT_GT(assignment.offset, 0);
  EXPECT_EQ(roundThrough(assignment, {1}, {0.0F}).front(), 0);
  EXPECT_GT(measureDb(assignment, {size}, values),
            sweepScales({.format = {8, 0}}, values) + 3);
  EXPECT_EQ(toAssignment(fitStream(drawNormal(size))).offset, 0);
}

TEST(FitActivation, LeavesHeadroom) {
  std::vector<float> values = drawRectified(size);
  float unseen = 1.9F * *llvm::max_element(values);
  Assignment assignment = toAssignment(fitStream(values));
  EXPECT_NEAR(roundThrough(assignment, {1}, {unseen}).front(), unseen,
              unseen / 16);
}

TEST(FitWeight, GivesEachChannelABf16Scale) {
  constexpr int64_t rows = 300;
  const std::vector<float> gains = {1e-30F, 0, 1, 1e30F};
  std::vector<float> values = drawNormal(rows * gains.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] *= gains[i % gains.size()];
  const WeightMatrix matrix(values, {rows, 4}, 1);
  Assignment assignment =
      toAssignment(WeightFitter().fit({matrix}, getSpace()));
  assignment.scaleShape = {1, 4};

  ASSERT_EQ(assignment.scales.size(), 4U);
  EXPECT_EQ(assignment.scales[1], 1);
  for (float scale : assignment.scales)
    EXPECT_EQ(std::bit_cast<uint32_t>(scale) & 0xFFFF, 0U);
  std::vector<float> rounded = roundThrough(assignment, {rows, 4}, values);
  for (size_t i = 0; i < values.size(); ++i)
    EXPECT_NEAR(rounded[i], values[i], 0.07 * gains[i % gains.size()]);
}

TEST(FitWeight, SeesALoneOutlierInAThinnedChannel) {
  std::vector<float> values = drawNormal(size);
  values[12345] = 5000;
  Fit fit = fitRow(values);
  EXPECT_GT(measureDb(toAssignment(fit), {size}, values), 40);
  EXPECT_LT(fit.bulk.getSqnr().value_or(99),
            fit.all.getSqnr().value_or(0) - 10);
}

TEST(Fit, GivesValidScalesAtTheEndsOfTheFloats) {
  for (float value : {0.0F, 1e-44F, 1e-38F, 3e38F}) {
    std::vector<float> values(4, value);
    for (const Fit &fit : {fitStream(values), fitRow(values)})
      EXPECT_EQ(llvm::toString(verify(toAssignment(fit), {4})), "") << value;
  }
}

TEST(FitWeight, GivesGroupsOnlyWhereTheyPayForTheirScales) {
  constexpr int64_t columns = 256;
  SearchSpace space = getSpace(4, 0);
  space.allowsGroups = true;
  auto countGroups = [&](float gainOfSecondHalf) {
    std::vector<float> values = drawNormal(size);
    for (auto [index, value] : llvm::enumerate(values))
      value *= index % columns < columns / 2 ? 1 : gainOfSecondHalf;
    const WeightMatrix matrix(values, {size / columns, columns}, 0);
    // Both halves matter alike to the layer's output.
    std::vector<float> importance(columns / 2, 1);
    importance.resize(columns, 1 / (gainOfSecondHalf * gainOfSecondHalf));
    return WeightFitter()
        .fit({matrix, importance, columns}, space)
        .encoding.groups;
  };
  EXPECT_EQ(countGroups(1), 1);
  EXPECT_EQ(countGroups(8), 2);
}

TEST(Fit, KeepsToTheKindOfScale) {
  const std::vector<float> values = drawNormal(size, 11);
  SearchSpace space = getSpace();
  space.scales = ScaleKind::PowerOfTwo;
  for (const Fit &fit : {fitStream(values, space), fitRow(values, space)})
    EXPECT_TRUE(fit.encoding.scales[0] == 16 || fit.encoding.scales[0] == 32);
  space.scales = ScaleKind::None;
  for (const Fit &fit : {fitStream(values, space), fitRow(values, space)})
    EXPECT_EQ(fit.encoding.scales[0], 1);
}
