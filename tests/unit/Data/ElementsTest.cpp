//===- ElementsTest.cpp - Tests of conversion and synthesis ---------------===//

#include "data/Synthetic.h"
#include "tests/unit/Data/DataTest.h"

#include <cmath>

using namespace pq;
using namespace pq::test;
using enum DataType;

template <typename From, typename To>
static void expectConversion(DataType from, const std::vector<From> &values,
                             DataType to, const std::vector<To> &expected) {
  std::vector<char> result;
  EXPECT_EQ(
      messageOf(eval::convertElements(from, bufferOf(values), to, result)), "");
  EXPECT_EQ(result, bufferOf(expected));
}

template <typename From>
static std::string refuse(DataType from, From value, DataType to) {
  std::vector<char> result;
  return messageOf(
      eval::convertElements(from, bufferOf<From>({0, value}), to, result));
}

TEST(Elements, IntegersStayExact) {
  constexpr int64_t odd = (int64_t{1} << 53) + 1;
  expectConversion<uint64_t, int64_t>(UInt64, {odd}, Int64, {odd});
  expectConversion<double, int64_t>(Float64, {-0x1p63, -0.0}, Int64,
                                    {INT64_MIN, 0});
  expectConversion<float, int8_t>(Float32, {-128, 127}, Int8, {-128, 127});
  expectConversion<uint8_t, uint8_t>(Bool, {0, 255}, Bool, {0, 1});
}

TEST(Elements, FloatsRoundToNearestEven) {
  expectConversion<double, uint16_t>(Float64, {2049, 2051, 65519, -INFINITY},
                                     Float16, {0x6800, 0x6802, 0x7bff, 0xfc00});
  expectConversion<float, uint16_t>(Float32, {1, 257}, BFloat16,
                                    {0x3f80, 0x4380});
  expectConversion<double, float>(Float64, {0.1}, Float32, {0.1F});
}

TEST(Elements, RefusesWhatTheTypeCannotHold) {
  EXPECT_EQ(refuse(Float32, 1.5F, Int64),
            "element 1 is 1.5, which int64 cannot hold");
  EXPECT_EQ(refuse(Int32, -1, UInt64),
            "element 1 is -1, which uint64 cannot hold");
  EXPECT_NE(refuse(Float64, 0x1p63, Int64), "");
  EXPECT_NE(refuse(Float64, 0x1p64, UInt64), "");
  EXPECT_NE(refuse(Float32, NAN, Int32), "");
  EXPECT_NE(refuse(Float32, -INFINITY, Int32), "");
  EXPECT_NE(refuse(Int32, 128, Int8), "");
  EXPECT_NE(refuse(Int32, 2, Bool), "");
  EXPECT_NE(refuse(Float64, 1e39, Float32), "");
  EXPECT_NE(refuse(Int32, 65520, Float16), "");
}

TEST(Elements, ReadsOneElement) {
  std::vector<uint16_t> bits = {0x0001, 0xc020};
  EXPECT_EQ(eval::readElement(Float16, bits.data(), 0), 0x1p-24);
  EXPECT_EQ(eval::readElement(BFloat16, bits.data(), 1), -2.5);
  EXPECT_EQ(eval::readElement(Int16, bits.data(), 1), -16352);
}

TEST(Synthetic, FollowsTheStandardsEngine) {
  // The C++ standard gives the 10,000th output for the default seed.
  constexpr uint64_t seed = 5489, output = 9981545732273789042U;
  std::vector inputs = {floats("x", {5000})};
  auto source = eval::makeSyntheticSamples({inputs, {}}, 2, seed);
  Values values = take(collect(*source, inputs));
  EXPECT_EQ(values[1].back(), std::ldexp((output >> 40) + 1, -24));
  EXPECT_EQ(take(collect(*source, inputs)), values);
}

TEST(Synthetic, CoversEachTypesRange) {
  auto getRange = [](DataType type) {
    std::vector<TensorSpec> inputs = {{"x", type, {10000}}};
    auto source = eval::makeSyntheticSamples({inputs, {}}, 1);
    auto [low, high] = std::ranges::minmax(take(collect(*source, inputs))[0]);
    return std::pair(low, high);
  };
  EXPECT_EQ(getRange(UInt8), std::pair(0.0, 255.0));
  EXPECT_EQ(getRange(Int8), std::pair(-128.0, 127.0));
  EXPECT_EQ(getRange(Int64), std::pair(0.0, 1.0));
  EXPECT_EQ(getRange(Bool), std::pair(0.0, 1.0));
  EXPECT_GT(getRange(Float16).first, 0);
  EXPECT_EQ(getRange(Float16).second, 1);
}
