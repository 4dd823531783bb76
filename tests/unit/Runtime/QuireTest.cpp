//===- QuireTest.cpp - Quires against the oracle --------------------------===//

#include "posit/Quire.h"
#include "tests/unit/Runtime/Cases.h"

#include <gtest/gtest.h>

namespace pq::test {
namespace {

std::vector<uint32_t> clearedQuire(PositFormat format) {
  std::vector<uint32_t> quire(quireWords(format), 0xdeadbeef);
  posit_quire_clear(packFormat(format), quire.data());
  return quire;
}

TEST(Quire, HasTheStandardsSize) {
  for (const PositFormat format : allFormats()) {
    EXPECT_EQ(POSIT_QUIRE_WORDS(format.width, format.es),
              static_cast<unsigned>(quireWords(format)));
    if (format.es == 2) {
      EXPECT_EQ(quireWidth(format), static_cast<int>(16 * format.width));
    }
  }
}

// Taking the products away again brings the smallest ones back into view.
TEST(Quire, SumsExactly) {
  std::mt19937 random(1);
  for (const PositFormat format : allFormats()) {
    const posit_format packed = packFormat(format);
    const oracle::PositType exact = oracleFor(format);
    for (int trial = 0; trial < 12; ++trial) {
      std::vector<uint32_t> a{1, maxposCode(format)};
      std::vector<uint32_t> b = a;
      for (int i = 0; i < 6; ++i) {
        a.push_back(randomCode(format, random));
        b.push_back(randomCode(format, random));
      }
      auto quire = clearedQuire(format);
      for (size_t i = 0; i < a.size(); ++i)
        posit_quire_mul_add(packed, quire.data(), dirty(format, a[i]), b[i]);
      while (!a.empty()) {
        ASSERT_EQ(posit_quire_round(packed, quire.data()), exact.dot(a, b))
            << describe(format);
        const auto i = static_cast<long>(random() % a.size());
        posit_quire_mul_sub(packed, quire.data(), a[i], b[i]);
        a.erase(a.begin() + i);
        b.erase(b.begin() + i);
      }
      ASSERT_EQ(quire, clearedQuire(format)) << describe(format);
    }
  }
}

TEST(Quire, LetsItsLowestBitBreakATie) {
  const PositFormat format{32, 3};
  auto quire = clearedQuire(format);
  quireAdd(format, quire.data(), oneCode(format));
  quireAdd(format, quire.data(), oracleFor(format).round(0x1p-27));
  EXPECT_EQ(quireRound(format, quire.data()), oneCode(format));
  quireMulAdd(format, quire.data(), 1, 1);
  EXPECT_EQ(quireRound(format, quire.data()), oneCode(format) + 1);
}

TEST(Quire, KeepsNaRUntilCleared) {
  for (const PositFormat format : allFormats()) {
    auto quire = clearedQuire(format);
    quireMulAdd(format, quire.data(), 0, narCode(format));
    quireAdd(format, quire.data(), 1);
    quireNeg(format, quire.data());
    quireMulSub(format, quire.data(), 1, 1);
    EXPECT_EQ(quireRound(format, quire.data()), narCode(format));
    quireClear(format, quire.data());
    EXPECT_EQ(quireRound(format, quire.data()), 0U);
  }
}

TEST(Quire, OverflowsToNaR) {
  for (const PositFormat format : allFormats())
    for (const bool negative : {false, true}) {
      // The top word counts maxpos squared.
      auto quire = clearedQuire(format);
      quire.back() = 0x7ffffffe;
      quireAdd(format, quire.data(), 1);
      if (negative)
        quireNeg(format, quire.data());
      const uint32_t limit = maxposCode(format) + (negative ? 2 : 0);
      quireMulAdd(format, quire.data(), limit, maxposCode(format));
      EXPECT_EQ(quireRound(format, quire.data()), limit);
      quireMulAdd(format, quire.data(), limit, maxposCode(format));
      EXPECT_EQ(quireRound(format, quire.data()), narCode(format));
    }
}

// From the self-checking programs of the PERCIVAL and PHEE cores.
TEST(Quire, MatchesPublishedHardwareValues) {
  for (const PositFormat format : {PositFormat{8, 2}, {32, 2}}) {
    const posit_format packed = packFormat(format);
    const uint32_t one = posit_from_s32(packed, 1);
    const uint32_t three = posit_from_s32(packed, 3);
    auto quire = clearedQuire(format);
    posit_quire_mul_add(packed, quire.data(), one, one);
    posit_quire_mul_add(packed, quire.data(), three, three);
    posit_quire_mul_sub(packed, quire.data(), one, three);
    EXPECT_EQ(posit_quire_round(packed, quire.data()),
              0x56U << (format.width - 8));
    posit_quire_neg(packed, quire.data());
    EXPECT_EQ(posit_quire_round(packed, quire.data()),
              0xAAU << (format.width - 8));
  }
}

} // namespace
} // namespace pq::test
