//===- ArithmeticTest.cpp - Scalar operations against the oracle ----------===//

#include "tests/unit/Runtime/Cases.h"

#include <gtest/gtest.h>

namespace pq::test {
namespace {

using oracle::BinaryOp;
using oracle::UnaryOp;

struct Unary {
  const char *name;
  UnaryOp op;
  uint32_t (*function)(posit_format, uint32_t);
};

struct Binary {
  const char *name;
  BinaryOp op;
  uint32_t (*function)(posit_format, uint32_t, uint32_t);
};

std::ostream &operator<<(std::ostream &out, const Unary &op) {
  return out << op.name;
}
std::ostream &operator<<(std::ostream &out, const Binary &op) {
  return out << op.name;
}

using UnaryTest = testing::TestWithParam<Unary>;
using BinaryTest = testing::TestWithParam<Binary>;

TEST_P(UnaryTest, MatchesOracle) {
  for (const PositFormat format : allFormats())
    for (const uint32_t a : sampleCodes(format, 256))
      ASSERT_EQ(GetParam().function(packFormat(format), dirty(format, a)),
                oracleFor(format).apply(GetParam().op, a))
          << describe(format) << " of " << a;
}

INSTANTIATE_TEST_SUITE_P(
    Runtime, UnaryTest,
    testing::Values(Unary{"neg", UnaryOp::Neg, posit_neg},
                    Unary{"abs", UnaryOp::Abs, posit_abs},
                    Unary{"sqrt", UnaryOp::Sqrt, posit_sqrt},
                    Unary{"floor", UnaryOp::Floor, posit_floor},
                    Unary{"ceil", UnaryOp::Ceil, posit_ceil},
                    Unary{"round_even", UnaryOp::RoundEven, posit_round_even},
                    Unary{"exp", UnaryOp::Exp, posit_exp},
                    Unary{"log", UnaryOp::Log, posit_log},
                    Unary{"tanh", UnaryOp::Tanh, posit_tanh},
                    Unary{"erf", UnaryOp::Erf, posit_erf},
                    Unary{"sin", UnaryOp::Sin, posit_sin},
                    Unary{"cos", UnaryOp::Cos, posit_cos}),
    testing::PrintToStringParamName());

TEST_P(BinaryTest, MatchesOracle) {
  for (const PositFormat format : allFormats()) {
    const auto codes = sampleCodes(format, format.width <= 6 ? 64 : 24);
    for (const uint32_t a : codes) {
      std::vector<uint32_t> others = codes;
      // Neighbours of a and -a make sums and differences cancel.
      for (const uint32_t near : {a + 1, 0 - a, 1 - a})
        others.push_back(near & codeMask(format));
      for (const uint32_t b : others)
        ASSERT_EQ(GetParam().function(packFormat(format), dirty(format, a),
                                      dirty(format, b)),
                  oracleFor(format).apply(GetParam().op, a, b))
            << describe(format) << " of " << a << " and " << b;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Runtime, BinaryTest,
    testing::Values(Binary{"add", BinaryOp::Add, posit_add},
                    Binary{"sub", BinaryOp::Sub, posit_sub},
                    Binary{"mul", BinaryOp::Mul, posit_mul},
                    Binary{"div", BinaryOp::Div, posit_div},
                    Binary{"pow", BinaryOp::Pow, posit_pow},
                    Binary{"min", BinaryOp::Min, posit_min},
                    Binary{"max", BinaryOp::Max, posit_max}),
    testing::PrintToStringParamName());

TEST(Arithmetic, ComparesByValueWithNaRLowest) {
  for (const PositFormat format : allFormats()) {
    const auto codes = sampleCodes(format, 16);
    for (const uint32_t a : codes)
      for (const uint32_t b : codes)
        ASSERT_EQ(posit_compare(packFormat(format), dirty(format, a), b),
                  oracleFor(format).compare(a, b))
            << describe(format) << " of " << a << " and " << b;
  }
}

TEST(Arithmetic, FindsExactPowers) {
  for (const PositFormat format : allFormats()) {
    const oracle::PositType exact = oracleFor(format);
    for (const double base : {81.0, 6.25, 0.0625, 65536.0, -3.0, 1.5})
      for (const double exponent :
           {0.25, 0.5, 0.75, 1.5, -0.5, -3.0, 7.0, 19.0}) {
        const uint32_t a = exact.round(base);
        const uint32_t b = exact.round(exponent);
        ASSERT_EQ(posit_pow(packFormat(format), a, b),
                  exact.apply(BinaryOp::Pow, a, b))
            << describe(format) << " of " << base << " and " << exponent;
      }
  }
}

// From the self-checking programs of the PERCIVAL and PHEE cores.
TEST(Arithmetic, MatchesPublishedHardwareValues) {
  const posit_format p32 = POSIT_FORMAT(32, 2, POSIT_NEAREST);
  EXPECT_EQ(posit_add(p32, 0x7F939D17, 0x7F6EC2BF), 0x7F99756FU);
  EXPECT_EQ(posit_mul(p32, 0x6F10A532, 0x7B9B7665), 0x7EDAD7EDU);
  EXPECT_EQ(posit_div(p32, 0x6F10A532, 0x7B9B7665), 0x1065495CU);
  EXPECT_EQ(posit_from_s32(p32, 658124290), 0x7F939D17U);
  const posit_format p8 = POSIT_FORMAT(8, 2, POSIT_NEAREST);
  EXPECT_EQ(posit_add(p8, 0x56, 0x45), 0x59U);
  EXPECT_EQ(posit_sub(p8, 0x56, 0x45), 0x53U);
  EXPECT_EQ(posit_mul(p8, 0x6F, 0x78), 0x7EU);
  EXPECT_EQ(posit_mul(p8, 0x6F, 0x8E), 0x84U);
  EXPECT_EQ(posit_div(p8, 0x6F, 0x78), 0x1FU);
  EXPECT_EQ(posit_div(p8, 0x78, 0x6F), 0x61U);
  EXPECT_EQ(posit_from_s32(p8, 65890), 0x7CU);
  EXPECT_EQ(posit_from_s32(p8, 198700), 0x7DU);
  EXPECT_EQ(posit_from_s32(p8, 3458897), 0x7EU);
  EXPECT_EQ(posit_sqrt(p32, 0x6F10A532), 0x5F0935EAU);
}

TEST(Format, IsRefusedWithTheReason) {
  posit_format format = 0;
  EXPECT_STREQ(posit_make_format(8, 5, POSIT_NEAREST, &format),
               "es must be 0 to 3");
  EXPECT_STREQ(posit_make_format(264, 0, POSIT_NEAREST, &format),
               "the width must be 3 to 32 bits");
  EXPECT_STREQ(posit_make_format(4, 3, POSIT_NEAREST, &format),
               "es must be at most the width minus 2");
  EXPECT_EQ(posit_make_format(5, 3, POSIT_TRUNCATE, &format), nullptr);
  EXPECT_EQ(unpackFormat(format), (PositFormat{5, 3, Rounding::Truncate}));
}

} // namespace
} // namespace pq::test
