//===- FitTest.cpp - Holds the searches to real rounding ------------------===//

#include "quantizer/FitActivation.h"
#include "quantizer/FitWeight.h"
#include "tests/unit/Quantizer/Support.h"

#include <bit>

using namespace pq;
using namespace pq::quantizer;

static constexpr int64_t size = 32768;

static Fit fitStream(llvm::ArrayRef<float> values, const SearchSpace &space) {
  Histogram histogram;
  histogram.add(values.take_front(values.size() / 2));
  histogram.add(values.drop_front(values.size() / 2));
  return fitActivation(histogram, space, /*allowOffset=*/true);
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
  WeightFitter fitter;
  for (Rounding rounding : {Rounding::Nearest, Rounding::Truncate}) {
    for (unsigned width : {3, 4, 6, 8, 12, 16, 20}) {
      SCOPED_TRACE(width);
      SearchSpace space{width, {}, rounding, rounding == Rounding::Nearest};
      for (const Fit &fit :
           {fitStream(values, space), fitter.fit(values, {size}, {}, space)})
        EXPECT_NEAR(fit.all.getDb().value_or(0),
                    measureDb(fit.assignment, {size}, values), 0.5);
    }
  }
}

TEST(Fit, ComesCloseToAnExhaustiveSweep) {
  std::vector<float> values = drawNormal(size, 3);
  WeightFitter fitter;
  for (SearchSpace space : {SearchSpace{4, 0}, SearchSpace{8, 0},
                            SearchSpace{8, 2}, SearchSpace{16, 1}}) {
    for (const Fit &fit :
         {fitStream(values, space), fitter.fit(values, {size}, {}, space)})
      EXPECT_GT(measureDb(fit.assignment, {size}, values),
                sweepScales(fit.assignment, values) - 0.3);
  }
}

TEST(Fit, PrefersTheFastFormatUnlessAnotherIsClearlyBetter) {
  auto chooseEs = [](unsigned width, double noiseOfOthers) {
    return chooseFormat({.width = width, .es = {}},
                        [&](PositFormat format) {
                          return format.es == 0 ? 1 : noiseOfOthers;
                        })
        .es;
  };
  EXPECT_EQ(chooseEs(8, 0.8), 0U);
  EXPECT_EQ(chooseEs(8, 0.6), 1U);
  EXPECT_EQ(chooseEs(16, 0.8), 1U);
  EXPECT_EQ(fitStream(drawNormal(size), {}).assignment.format.es, 0U);
  EXPECT_GT(fitStream(drawHeavyTailed(size), {}).assignment.format.es, 0U);
}

TEST(FitActivation, OffsetsOneSidedValuesAndKeepsZero) {
  std::vector<float> values = drawRectified(size);
  Assignment assignment = fitStream(values, {}).assignment;
  EXPECT_GT(assignment.offset, 0);
  EXPECT_EQ(roundThrough(assignment, {1}, {0.0F}).front(), 0);
  EXPECT_GT(measureDb(assignment, {size}, values),
            sweepScales({.format = {8, 0}}, values) + 3);
  EXPECT_EQ(fitStream(drawNormal(size), {}).assignment.offset, 0);
}

TEST(FitActivation, LeavesHeadroom) {
  std::vector<float> values = drawRectified(size);
  float unseen = 1.9F * *llvm::max_element(values);
  Assignment assignment = fitStream(values, {}).assignment;
  EXPECT_NEAR(roundThrough(assignment, {1}, {unseen}).front(), unseen,
              unseen / 16);
}

TEST(FitWeight, GivesEachChannelABf16Scale) {
  constexpr int64_t rows = 300;
  const std::vector<float> gains = {1e-30F, 0, 1, 1e30F};
  std::vector<float> values = drawNormal(rows * gains.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] *= gains[i % gains.size()];
  Assignment assignment =
      WeightFitter().fit(values, {rows, 4}, 1, {}).assignment;

  ASSERT_EQ(assignment.scaleShape, (std::vector<int64_t>{1, 4}));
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
  Fit fit = WeightFitter().fit(values, {size}, {}, {});
  EXPECT_GT(measureDb(fit.assignment, {size}, values), 40);
  EXPECT_LT(fit.bulk.getDb().value_or(99), fit.all.getDb().value_or(0) - 10);
}

TEST(Fit, GivesValidScalesAtTheEndsOfTheFloats) {
  for (float value : {0.0F, 1e-44F, 1e-38F, 3e38F}) {
    std::vector<float> values(4, value);
    for (const Fit &fit :
         {fitStream(values, {}), WeightFitter().fit(values, {4}, {}, {})})
      EXPECT_EQ(llvm::toString(verify(fit.assignment, {4})), "") << value;
  }
}
