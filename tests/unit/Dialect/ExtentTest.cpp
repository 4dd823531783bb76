//===- ExtentTest.cpp - Lengths that depend on sizes ----------------------===//

#include "dialect/NN/IR/Extent.h"

#include "llvm/Support/MathExtras.h"
#include "gtest/gtest.h"

#include <random>

using namespace pq;

/// An extent, and its value at `sizes` by plain arithmetic.
static std::pair<Extent, int64_t>
draw(std::mt19937 &random, llvm::ArrayRef<int64_t> sizes, int depth) {
  const auto number = static_cast<int64_t>(random() % 7);
  if (depth == 0)
    return number < 4
               ? std::pair(Extent::ofSize(number % 2, 1, 20), sizes[number % 2])
               : std::pair(Extent((3 * number) - 14), (3 * number) - 14);
  const auto [left, x] = draw(random, sizes, depth - 1);
  const auto [right, y] = draw(random, sizes, depth - 1);
  switch (random() % 6) {
  case 0:
    return {left + right, x + y};
  case 1:
    return {left - right, x - y};
  case 2:
    return {left * right, x * y};
  case 3:
    return {left.floorDiv(number + 1), llvm::divideFloorSigned(x, number + 1)};
  case 4:
    return {minimum(left, right), std::min(x, y)};
  default:
    return {maximum(left, right), std::max(x, y)};
  }
}

TEST(Extent, KeepsItsValueAndItsBoundsAndReadsBack) {
  std::mt19937 random(1);
  for (int64_t trial = 0; trial < 4000; ++trial) {
    const std::vector<int64_t> sizes = {1 + (trial % 20),
                                        1 + (trial / 20 % 20)};
    const auto [extent, value] = draw(random, sizes, 3);
    SCOPED_TRACE(extent.str());
    ASSERT_EQ(extent.evaluate(sizes), value);
    ASSERT_LE(extent.min(), value);
    ASSERT_GE(extent.max(), value);
    ASSERT_TRUE(extent.substitute({sizes[0], sizes[1]}) == value);
    ASSERT_TRUE(Extent::parse(extent.str()) == extent);
  }
}

TEST(Extent, ComparesEqualHoweverItWasComputed) {
  const Extent n = Extent::ofSize(0, 1, 64);
  const Extent m = Extent::ofSize(1, 1, 8);
  EXPECT_TRUE((4 * n).floorDiv(2) == n + n);
  EXPECT_TRUE((n + m) * (n - m) == n * n - m * m);
  EXPECT_TRUE(minimum(n, 64) == n);
  EXPECT_TRUE((6 * n * m).divideExactly(2 * m) == 3 * n);
  EXPECT_FALSE(n.divideExactly(2));
  EXPECT_FALSE(n.floorDiv(2) * 2 == n);
}

TEST(Extent, DamagedTextIsRefusedOrReadsBack) {
  std::mt19937 random(2);
  constexpr llvm::StringLiteral letters = "s0129[].,()+-*/ min";
  int refused = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    std::string text = draw(random, {1, 1}, 2).first.str();
    text.replace(random() % text.size(), random() % 2, 1 + (random() % 2),
                 letters[random() % letters.size()]);
    const std::optional<Extent> extent = Extent::parse(text);
    refused += extent ? 0 : 1;
    ASSERT_TRUE(!extent || Extent::parse(extent->str()) == extent) << text;
  }
  EXPECT_GT(refused, 1000);
  EXPECT_FALSE(Extent::parse(std::string(100000, '(')));
}

TEST(ExtentTest, ReadsALengthForEachOfADetectorsClasses) {
  Extent total;
  for (int64_t number = 0; number < 200; ++number)
    total = total + Extent::ofSize(number, 0, 300);
  total = minimum(total, 100);
  EXPECT_TRUE(Extent::parse(total.str()) == total);
}
