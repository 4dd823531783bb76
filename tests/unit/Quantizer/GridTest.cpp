//===- GridTest.cpp - Holds grids to other rounding code ------------------===//

#include "quantizer/Numerics/Grid.h"
#include "quantizer/Measure/Samples.h"
#include "tests/unit/Quantizer/Support.h"

#include "llvm/ADT/APFloat.h"

using namespace pq;
using namespace pq::quantizer;

/// Magnitudes from 2^-40 to 2^40, and zero. None is a tie.
static std::vector<float> drawWide() {
  std::vector<float> values = drawNormal(20000);
  for (auto [index, value] : llvm::enumerate(values))
    value =
        std::bit_cast<float>(std::bit_cast<uint32_t>(std::ldexp(
                                 value, static_cast<int>(index % 81) - 40)) |
                             1U);
  values.push_back(0);
  return values;
}

TEST(Grid, RoundsAsThePositLibraryDoes) {
  const std::vector<float> values = drawWide();
  for (unsigned width : {3, 4, 6, 8, 12, 16, 22, 32})
    for (PositFormat format{width, 0}; !format.whyInvalid(); ++format.es)
      for (Rounding rounding : {Rounding::Nearest, Rounding::Truncate})
        for (bool flush : {false, true}) {
          format.rounding = rounding;
          const Grid grid(format, flush);
          const std::vector<float> expected = roundThrough(
              {.format = format, .flush = flush}, {std::ssize(values)}, values);
          for (auto [value, rounded] : llvm::zip(values, expected))
            ASSERT_EQ(grid.round(value), rounded)
                << grid.getKey() << ": " << value;
        }
}

static float roundByLlvm(float value, const llvm::fltSemantics &semantics) {
  const float largest = llvm::APFloat::getLargest(semantics).convertToFloat();
  llvm::APFloat number(std::clamp(value, -largest, largest));
  bool isInexact = false;
  number.convert(semantics, llvm::APFloat::rmNearestTiesToEven, &isInexact);
  return number.convertToFloat();
}

TEST(Grid, RoundsBaselinesAsLlvmDoes) {
  const Grid int8(*BaselineFormat::find("int8"));
  const Grid fp8(*BaselineFormat::find("fp8-e4m3"));
  const Grid fp16(*BaselineFormat::find("fp16"));
  const Grid bf16(*BaselineFormat::find("bf16"));
  for (float value : drawWide()) {
    ASSERT_EQ(int8.round(value / 64) * 64,
              std::clamp(std::rint(value), -127.0F, 127.0F));
    ASSERT_EQ(fp8.round(value / 64) * 64,
              roundByLlvm(value, llvm::APFloat::Float8E4M3FN()));
    ASSERT_EQ(fp16.round(value), roundByLlvm(value, llvm::APFloat::IEEEhalf()));
    ASSERT_EQ(bf16.round(value), roundByLlvm(value, llvm::APFloat::BFloat()));
  }
}

TEST(SampleSplit, TestsOnlyOnSamplesThatWereNotFitted) {
  for (int64_t total : {10, 11, 63, 250, 2500}) {
    const SampleSplit split(total);
    int64_t fitted = 0;
    int64_t few = 0;
    for (int64_t index = 0; index < total; ++index) {
      EXPECT_NE(split.isFitted(index), split.isTest(index));
      fitted += split.isFitted(index) ? 1 : 0;
      few += split.isTest(index, 7) ? 1 : 0;
    }
    EXPECT_EQ(fitted, split.countFitted());
    EXPECT_EQ(few, std::min<int64_t>(7, split.countTests()));
  }
  EXPECT_TRUE(SampleSplit(1).isFitted(0) && SampleSplit(1).isTest(0, 2));
}
