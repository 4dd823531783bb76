//===- ConvertTest.cpp - Conversions against the oracle -------------------===//

#include "posit/Convert.h"
#include "tests/unit/Runtime/Cases.h"

#include <gtest/gtest.h>
#include <type_traits>

namespace pq::test {
namespace {

static_assert(positToFloat({8, 1}, positFromFloat({8, 1}, -1.5F)) == -1.5F);
static_assert(signExtendCode({5, 1}, 0x3f) == -1);

/// Checks both directions at posits, at rounding boundaries, next to each, and
/// at the patterns where the other type changes its kind of value.
template <typename Type, typename Bits>
void checkConversions(Type type, uint32_t (*from)(posit_format, Bits),
                      Bits (*to)(posit_format, uint32_t),
                      const std::vector<uint64_t> &special) {
  using Unsigned = std::make_unsigned_t<Bits>;
  constexpr uint64_t topBit = uint64_t{1} << ((8 * sizeof(Bits)) - 1);
  for (const PositFormat format : allFormats()) {
    const oracle::PositType exact = oracleFor(format);
    std::vector<uint64_t> patterns = special;
    patterns.push_back(0);
    for (const uint32_t code : sampleCodes(format, 64)) {
      patterns.push_back(type.round(exact.valueOf(code)));
      ASSERT_EQ(
          static_cast<Unsigned>(to(packFormat(format), dirty(format, code))),
          patterns.back())
          << describe(format) << " code " << code;
      if (code < maxposCode(format))
        patterns.push_back(type.round(exact.boundaryAbove(code)));
    }
    for (const uint64_t pattern : patterns)
      for (const uint64_t bits :
           {pattern - 1, pattern, pattern + 1, pattern ^ topBit})
        ASSERT_EQ(from(packFormat(format), static_cast<Bits>(bits)),
                  exact.round(type.valueOf(static_cast<Unsigned>(bits))))
            << describe(format) << " bits " << bits;
  }
}

using oracle::FloatType;
using oracle::IntegerType;

TEST(Convert, F16) {
  checkConversions(FloatType{5, 10}, posit_from_f16, posit_to_f16,
                   {0x400, 0x7c00});
}
TEST(Convert, BF16) {
  checkConversions(FloatType{8, 7}, posit_from_bf16, posit_to_bf16,
                   {0x80, 0x7f80});
}
TEST(Convert, F32) {
  checkConversions(FloatType{8, 23}, posit_from_f32, posit_to_f32,
                   {0x800000, 0x7f800000});
}
TEST(Convert, F64) {
  checkConversions(FloatType{11, 52}, posit_from_f64, posit_to_f64,
                   {1ULL << 52, 0x7ffULL << 52});
}
TEST(Convert, S32) {
  checkConversions(IntegerType{32, true}, posit_from_s32, posit_to_s32, {});
}
TEST(Convert, S64) {
  checkConversions(IntegerType{64, true}, posit_from_s64, posit_to_s64, {});
}
TEST(Convert, U32) {
  checkConversions(IntegerType{32, false}, posit_from_u32, posit_to_u32, {});
}
TEST(Convert, U64) {
  checkConversions(IntegerType{64, false}, posit_from_u64, posit_to_u64, {});
}

TEST(Convert, PositToPosit) {
  for (const PositFormat source : {PositFormat{3, 1}, {9, 2}, {17, 0}, {32, 3}})
    for (const uint32_t code : sampleCodes(source, 64))
      for (const PositFormat format : allFormats())
        ASSERT_EQ(posit_convert(packFormat(format), packFormat(source),
                                dirty(source, code)),
                  oracleFor(format).round(oracleFor(source).valueOf(code)))
            << describe(source) << " code " << code << " to "
            << describe(format);
}

TEST(Convert, RoundsOnTheBitStringWhereTheExponentIsCutOff) {
  const PositFormat format{8, 2};
  EXPECT_EQ(positToDouble(format, positFromDouble(format, 0x1p23)), 0x1p24);
}

} // namespace
} // namespace pq::test
