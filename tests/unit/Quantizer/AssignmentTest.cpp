//===- AssignmentTest.cpp - Tests of encoding under scales ----------------===//

#include "posit/Convert.h"
#include "quantizer/Plan/Request.h"
#include "tests/unit/Quantizer/Support.h"

using namespace pq;
using namespace pq::quantizer;

TEST(Assignment, EncodesWithScaleAndOffset) {
  Assignment assignment{.format = {8, 0}, .scales = {2}, .offset = 1};
  std::vector<float> values = {0, 2, 3, 6, 1000};
  std::vector<int8_t> codes(5);
  encode(assignment, {5}, values, codes.data());
  EXPECT_EQ(codes, (std::vector<int8_t>{-64, 0, 32, 96, 127}));
  decode(assignment, {5}, codes.data(), values);
  EXPECT_EQ(values, (std::vector<float>{0, 2, 3, 6, 130}));
}

TEST(Assignment, SignExtendsCodesOfOddWidths) {
  Assignment assignment{.format = {12, 1}};
  std::vector<float> values = {-1, 1};
  std::vector<int16_t> codes(2);
  encode(assignment, {2}, values, codes.data());
  EXPECT_EQ(codes, (std::vector<int16_t>{-1024, 1024}));
  EXPECT_EQ(roundThrough(assignment, {2}, values), values);
}

TEST(Assignment, FlushesUpToHalfOfMinpos) {
  std::vector<float> values = {1e-9F, -0x1p-7F, 0x1.1p-7F};
  EXPECT_EQ(roundThrough({.format = {8, 0}, .flush = true}, {3}, values),
            (std::vector<float>{0, 0, 0x1p-6F}));
  EXPECT_EQ(roundThrough({.format = {8, 0}, .flush = false}, {3}, values),
            (std::vector<float>{0x1p-6F, -0x1p-6F, 0x1p-6F}));
}

TEST(Assignment, SharesScalesAmongChannelsAndGroups) {
  auto decodeOnes = [](std::vector<float> scales, std::vector<int64_t> counts) {
    std::vector<int8_t> ones(8, 64);
    std::vector<float> values(8);
    decode({{8, 0}, std::move(scales), std::move(counts)}, {2, 4}, ones.data(),
           values);
    return values;
  };
  EXPECT_EQ(decodeOnes({1, 2}, {2, 1}),
            (std::vector<float>{1, 1, 1, 1, 2, 2, 2, 2}));
  EXPECT_EQ(decodeOnes({1, 2, 3, 4}, {1, 4}),
            (std::vector<float>{1, 2, 3, 4, 1, 2, 3, 4}));
  EXPECT_EQ(decodeOnes({1, 2, 3, 4}, {2, 2}),
            (std::vector<float>{1, 1, 2, 2, 3, 3, 4, 4}));
}

TEST(Assignment, AgreesWithTheScalarRulesUnderGroupsAndShifts) {
  const std::vector<int64_t> shape = {6, 140, 3};
  const std::vector<float> values = drawHeavyTailed(2520);
  for (PositFormat format : std::initializer_list<PositFormat>{
           {3, 0}, {5, 1, Rounding::Truncate}, {8, 2}, {11, 1}, {24, 2}})
    for (int64_t axis : {0, 1, 2}) {
      Assignment assignment{format, {}, {6, 2, 1}, axis == 1 ? 1.0F : 0.0F};
      for (int i = 0; i < 12; ++i)
        assignment.scales.push_back(0.3F * static_cast<float>(i + 1));
      assignment.shiftAxis = axis;
      for (int i = 0; i < shape[axis]; ++i)
        assignment.shifts.push_back((i % 7) - 3);
      ASSERT_EQ(llvm::toString(verify(assignment, shape)), "");

      std::vector<float> expected;
      for (size_t i = 0; i < values.size(); ++i) {
        std::array<size_t, 3> at = {i / 420, i / 3 % 140, i % 3};
        float scale = assignment.scales[i / 210];
        int shift = assignment.shifts[at[axis]];
        float value = std::fma(std::ldexp(values[i], -shift), 1 / scale,
                               -assignment.offset);
        float posit = std::abs(value) <= positToDouble(format, 1) / 2
                          ? 0
                          : positToFloat(format, positFromFloat(format, value));
        expected.push_back(
            std::ldexp((posit + assignment.offset) * scale, shift));
      }
      EXPECT_EQ(roundThrough(assignment, shape, values), expected)
          << toString(format) << ", axis " << axis;
    }
}

TEST(Assignment, KeepsShiftsInStepAcrossBlocks) {
  const Assignment assignment{
      .format = {8, 0}, .scales = {3}, .shifts = {0, 2, -1}, .shiftAxis = 1};
  const std::vector<int8_t> ones(3000, 0x40);
  std::vector<float> values(ones.size());
  decode(assignment, {1000, 3}, ones.data(), values);
  for (size_t i = 0; i < values.size(); ++i)
    ASSERT_EQ(values[i], std::ldexp(3.0F, assignment.shifts[i % 3])) << i;
}

TEST(Assignment, RefusesShiftsThatDoNotFit) {
  auto check = [](std::vector<int> shifts, int64_t axis, float scale = 1) {
    return verify({{8, 0}, {scale}, {}, 0, true, std::move(shifts), axis},
                  {3, 2});
  };
  EXPECT_EQ(llvm::toString(check({24, -24}, 1)), "");
  EXPECT_TRUE(failsWith(check({1, 2}, 0), "each of the 3 indices of axis 0"));
  EXPECT_TRUE(failsWith(check({1, 2}, 2), "there is no axis 2"));
  EXPECT_TRUE(failsWith(check({1, -25}, 1), "shift 1 must be from -24 to 24"));
  EXPECT_TRUE(failsWith(check({0, -24}, 1, 1e-35F), "out of the range of f32"));
}

TEST(Request, ReadsEverySpelling) {
  using Kind = FormatRequest::Kind;
  auto parse = [](const char *text) {
    return llvm::cantFail(FormatRequest::parse(text));
  };
  EXPECT_EQ(parse("8"), (FormatRequest{Kind::Posit, 8}));
  EXPECT_EQ(parse("3"), (FormatRequest{Kind::Posit, 3}));
  EXPECT_EQ(parse("posit8e1"), (FormatRequest{Kind::Posit, 8, 1}));
  EXPECT_EQ(parse("posit<32, 3>"), (FormatRequest{Kind::Posit, 32, 3}));
  EXPECT_EQ(parse("posit16"), (FormatRequest{Kind::Posit, 16, 2}));
  EXPECT_EQ(parse("fp32"), FormatRequest{Kind::Float});
}

TEST(Request, RefusesWhatIsNoFormat) {
  auto parse = [](const char *text) {
    return FormatRequest::parse(text).takeError();
  };
  for (const char *text : {"", "int8", "-8", "8x", "posit", "posit8e",
                           "posit<8,1", "posit<8>", "4294967304"})
    EXPECT_TRUE(failsWith(parse(text), "is not a format")) << text;
  EXPECT_TRUE(failsWith(parse("33"), "the width must be 3 to 32 bits"));
  EXPECT_TRUE(failsWith(parse("posit8e4"), "es must be 0 to 3"));
  EXPECT_TRUE(failsWith(parse("posit3"), "at most the width minus 2"));
  EXPECT_TRUE(failsWith(parseRounding("up").takeError(), "'up' is not"));
}
