//===- MetricsTest.cpp - Errors, choices and latencies --------------------===//

#include "eval/Metrics.h"
#include "eval/Latency.h"
#include "eval/Scores.h"

#include <gtest/gtest.h>

using namespace pq::eval;

static constexpr double infinity = std::numeric_limits<double>::infinity();
static constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

static ErrorMeter measure(llvm::ArrayRef<double> reference,
                          llvm::ArrayRef<double> values) {
  ErrorMeter meter;
  meter.add(reference, values);
  return meter;
}

TEST(ErrorMeter, SumsOverTheWholeStream) {
  ErrorMeter meter;
  meter.add({60.0, 0.0}, {60.0, -1.0});
  meter.add({-80.0}, {-80.0});
  EXPECT_DOUBLE_EQ(meter.getDecibels(), 40);
  EXPECT_EQ(meter.getLargestError(), 1);
  EXPECT_FALSE(meter.isExact());
}

TEST(ErrorMeter, EqualValuesAreExactEvenIfAllZero) {
  for (const ErrorMeter &meter :
       {measure({0.0, 0.0}, {0.0, -0.0}), measure({}, {}),
        measure({2.0, -infinity}, {2.0, -infinity})}) {
    EXPECT_TRUE(meter.isExact());
    EXPECT_EQ(meter.getDecibels(), infinity);
  }
}

TEST(ErrorMeter, AnyErrorSwampsAnAllZeroReference) {
  const ErrorMeter meter = measure({0.0}, {0.5});
  EXPECT_EQ(meter.getDecibels(), -infinity);
  EXPECT_EQ(meter.getLargestError(), 0.5);
}

TEST(ErrorMeter, NeverHidesANonFiniteValue) {
  for (auto [reference, value] :
       {std::pair(1.0, notANumber), std::pair(notANumber, 1.0),
        std::pair(1.0, infinity), std::pair(-infinity, infinity),
        std::pair(infinity, notANumber), std::pair(notANumber, infinity)}) {
    const ErrorMeter meter = measure({5.0, reference}, {5.0, value});
    EXPECT_EQ(meter.getNonFiniteMismatches(), 1);
    EXPECT_EQ(meter.getNaNs(), std::isnan(value) ? 1 : 0);
    EXPECT_EQ(meter.getDecibels(), -infinity);
    EXPECT_EQ(meter.getLargestError(), infinity);
  }
}

TEST(ErrorMeter, CountsANaNThatTheReferenceShares) {
  const ErrorMeter meter = measure({notANumber, 10.0}, {notANumber, 11.0});
  EXPECT_EQ(meter.getNaNs(), 1);
  EXPECT_EQ(meter.getNonFiniteMismatches(), 0);
  EXPECT_DOUBLE_EQ(meter.getDecibels(), 20);
}

TEST(ErrorMeter, FindsANonFiniteValueAnywhereInALongRun) {
  const std::vector<double> reference(11, 2);
  for (size_t place = 0; place < reference.size(); ++place) {
    std::vector<double> values(11, 3);
    values[place] = notANumber;
    EXPECT_EQ(measure(reference, values).getNonFiniteMismatches(), 1);
    values[place] = 9;
    EXPECT_EQ(measure(reference, values).getLargestError(), 7);
  }
}

TEST(ErrorMeter, MeasuresFloatsWhoseSquaresNoFloatHolds) {
  for (const float size : {0x1p-100F, 1.0F, 0x1p100F}) {
    ErrorMeter meter;
    meter.addFloats(std::vector(19, 10 * size), std::vector(19, 11 * size));
    EXPECT_DOUBLE_EQ(meter.getDecibels(), 20);
    EXPECT_EQ(meter.getLargestError(), size);
  }
}

TEST(ScoreMeter, OneRowOfLogitsMakesAllRowsLogits) {
  ScoreMeter meter;
  meter.addRow({1.0, 0.0}, {0.5, 0.5});
  EXPECT_DOUBLE_EQ(meter.getDivergence(), std::log(2));
  meter.addRow({3.0, -infinity}, {5.0, -infinity});
  const double p = 1 / (1 + std::exp(-1));
  EXPECT_NEAR(meter.getDivergence(),
              ((p * std::log(2 * p)) + ((1 - p) * std::log(2 * (1 - p)))) / 2,
              1e-15);
}

TEST(ScoreMeter, NeverHidesANaNThatTheReferenceLacks) {
  ScoreMeter meter;
  meter.addRow({2.0, 1.0}, {3.0, 2.0});
  meter.addRow({notANumber, 1.0}, {notANumber, 1.0});
  EXPECT_EQ(meter.getDivergence(), 0);
  meter.addRow({2.0, 1.0}, {2.0, notANumber}, 0);
  meter.endSample();
  EXPECT_EQ(meter.getDivergence(), infinity);
  EXPECT_EQ(meter.getPerplexity(), infinity);
}

TEST(PairedCounts, ReachesTheEndOfTheScaleWhenEveryTrialIsLost) {
  const Interval interval = PairedCounts{.trials = 3, .lost = 3}.getInterval();
  EXPECT_EQ(interval.low, -100);
  // No trial agrees, so this is Wilson's limit for 0 of 3, on twice the scale.
  EXPECT_NEAR(interval.high, -100 + (200 * 0.5615), 0.01);
}

TEST(FindTop, TakesTheFirstOfATieAndNeverANaN) {
  EXPECT_EQ(findTop({-3.0, -1.0, -1.0, -infinity}), 1);
  EXPECT_EQ(findTop({9.0, notANumber, 1.0}), std::nullopt);
}

TEST(Latency, SummarizesByRank) {
  const Latency latency = Latency::summarize({9, 1, 8, 2, 7, 3, 6, 4, 100, 5});
  EXPECT_EQ(latency.runs, 10);
  EXPECT_EQ(latency.minMs, 1);
  EXPECT_EQ(latency.medianMs, 5.5);
  EXPECT_EQ(latency.p90Ms, 9);
  EXPECT_EQ(Latency::summarize({3}).p90Ms, 3);
}
