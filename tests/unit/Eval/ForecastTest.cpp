//===- ForecastTest.cpp - Holds forecasts to known figures ----------------===//

#include "eval/Forecast.h"

#include <gtest/gtest.h>

#include <cmath>

using namespace pq::eval;

/// The chance that a normal value is a standard deviation under its mean.
static constexpr double oneSigma = 0.158655;

static double predictFlips(llvm::ArrayRef<double> scores,
                           std::optional<int64_t> label) {
  Margins margins;
  margins.add(scores, label);
  return margins.predictFlips(/*variance=*/4);
}

TEST(Margins, CountOnlyTheChangesThatBearOnALabel) {
  const std::vector<double> logits = {-50, 5, 3};
  EXPECT_NEAR(predictFlips(logits, std::nullopt), oneSigma, 1e-6);
  EXPECT_NEAR(predictFlips(logits, 1), oneSigma, 1e-6);
  EXPECT_NEAR(predictFlips(logits, 2), oneSigma, 1e-6);
  EXPECT_NEAR(predictFlips(logits, 0), 0, 1e-6);
}

TEST(Margins, ReadProbabilitiesAsLogits) {
  const double rival = 1 / (1 + std::exp(2.0));
  EXPECT_NEAR(predictFlips({rival, 1 - rival}, std::nullopt), oneSigma, 1e-6);
}

TEST(DecibelForecast, IsLowerWhereTheErrorVaries) {
  DecibelForecast steady;
  DecibelForecast varied;
  for (int sample = 0; sample < 16; ++sample) {
    steady.add({1.0}, {1.01});
    varied.add({1.0}, {sample == 0 ? 1.04 : 1.0});
  }
  EXPECT_NEAR(steady.getDecibels(), 40, 1e-3);
  EXPECT_NEAR(varied.getDecibels(),
              40 - (10 * std::log10(1 + (2 * std::sqrt(15.0 / 16)))), 1e-3);
  varied.add({1.0}, {NAN});
  EXPECT_EQ(varied.getDecibels(), -INFINITY);
}
