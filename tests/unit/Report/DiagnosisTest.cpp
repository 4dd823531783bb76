//===- DiagnosisTest.cpp - The options that a fall suggests ---------------===//

#include "report/Diagnosis.h"
#include "report/Text.h"

#include <gtest/gtest.h>

using namespace pq;
using namespace pq::report;

using quantizer::Culprit;
using quantizer::TensorKind;

static Culprit makeWeight(std::string name, unsigned width, double share) {
  return {std::move(name), TensorKind::Weight, {}, {width, 0}, share, 18};
}

static std::string suggest(llvm::ArrayRef<Culprit> culprits,
                           const quantizer::Request &request = {}) {
  return quoteForShell(diagnose("", culprits, request).options);
}

TEST(Diagnosis, TakesEachTensorToItsNextWidth) {
  EXPECT_EQ(suggest({makeWeight("a", 4, 0.4), makeWeight("b", 8, 0.3),
                     makeWeight("c", 16, 0.25), makeWeight("d", 8, 0.05)}),
            "--override 'a=8' --override 'b=16' --override 'c=fp32'");
}

TEST(Diagnosis, KeepsANameFromTheShellTheGlobAndTheTerminal) {
  EXPECT_EQ(suggest(makeWeight("a'*[0]\\?\n", 8, 1)),
            R"(--override 'a'\''\*\[0\]\\\??=16')");
}

TEST(Diagnosis, OutbidsTheOverrideThatCausedAWideFall) {
  const std::vector culprits(16, makeWeight("w", 4, 1.0 / 16));
  EXPECT_EQ(suggest(culprits), "--weights 8");
  quantizer::Request request;
  request.overrides.push_back(
      {"*", {quantizer::FormatRequest::Kind::Posit, 4}});
  EXPECT_TRUE(suggest(culprits, request).ends_with("--override 'w=8'"));
}

TEST(Diagnosis, NeverNarrowsWhatCalibrationWidened) {
  std::vector culprits(16, makeWeight("w", 4, 1.0 / 16));
  culprits.push_back(makeWeight("delicate", 16, 0));
  EXPECT_EQ(suggest(culprits), "--weights 16");
}

TEST(Diagnosis, SuggestsNothingWhenNoTensorIsAtFault) {
  EXPECT_EQ(suggest({}), "");
}
