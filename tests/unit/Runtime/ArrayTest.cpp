//===- ArrayTest.cpp - Array forms, tables and entry points ---------------===//

// These are checked against the scalar functions, which the oracle checks.

#include "posit/EntryPoints.h"
#include "tests/unit/Runtime/Cases.h"

#include <bit>
#include <cfenv>
#include <gtest/gtest.h>
#include <memory>
#include <set>

namespace pq::test {
namespace {

void checkEveryPair(decltype(&posit_add) scalar,
                    decltype(&posit8_add_array) array) {
  // The odd length leaves a tail for the scalar loop.
  constexpr size_t count = 65536 + 5;
  std::vector<uint8_t> a(count);
  std::vector<uint8_t> b(count);
  for (size_t i = 0; i < count; ++i) {
    a[i] = static_cast<uint8_t>((i >> 8) + 1);
    b[i] = static_cast<uint8_t>(i);
  }
  const auto table = std::make_unique<posit8_table>();
  for (const PositFormat format : allFormats(8)) {
    std::vector<uint8_t> inPlace = a;
    array(packFormat(format), inPlace.data(), b.data(), inPlace.data(), count);
    std::vector<uint8_t> lookedUp(count);
    posit8_fill_table(table.get(), packFormat(format), scalar);
    posit8_lookup_array(table.get(), a.data(), b.data(), lookedUp.data(),
                        count);
    ASSERT_EQ(lookedUp, inPlace) << describe(format);
    for (size_t i = 0; i < count; ++i)
      ASSERT_EQ(inPlace[i], scalar(packFormat(format), a[i], b[i]))
          << describe(format) << " of " << +a[i] << " and " << +b[i];
  }
}

TEST(Arrays, AddEveryPair) { checkEveryPair(posit_add, posit8_add_array); }
TEST(Arrays, MultiplyEveryPair) { checkEveryPair(posit_mul, posit8_mul_array); }

TEST(Arrays, IgnoreTheFloatingPointEnvironment) {
  std::fesetround(FE_DOWNWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  checkEveryPair(posit_add, posit8_add_array);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
  std::fesetround(FE_TONEAREST);
}

TEST(Arrays, DecodeEveryByte) {
  std::vector<uint8_t> codes(256 + 7);
  for (size_t i = 0; i < codes.size(); ++i)
    codes[i] = static_cast<uint8_t>(i);
  std::vector<float> values(codes.size());
  for (const PositFormat format : allFormats(8)) {
    posit8_to_float_array(packFormat(format), codes.data(), values.data(),
                          codes.size());
    for (size_t i = 0; i < codes.size(); ++i)
      ASSERT_EQ(std::bit_cast<uint32_t>(values[i]),
                posit_to_f32(packFormat(format), codes[i]))
          << describe(format) << " code " << i;
  }
}

// Every posit and rounding boundary of up to 8 bits is a bf16.
TEST(Arrays, EncodeAroundEveryBF16) {
  std::vector<float> values(3, 0.3F);
  for (uint32_t top = 0; top <= UINT16_MAX; ++top)
    for (const int offset : {-1, 0, 1})
      values.push_back(std::bit_cast<float>((top << 16) + offset));
  std::vector<uint8_t> codes(values.size());
  for (const PositFormat format : allFormats(8)) {
    posit8_from_float_array(packFormat(format), values.data(), codes.data(),
                            codes.size());
    for (size_t i = 0; i < codes.size(); ++i)
      ASSERT_EQ(codes[i], posit_from_f32(packFormat(format),
                                         std::bit_cast<uint32_t>(values[i])))
          << describe(format) << " value " << values[i];
  }
}

constexpr size_t length = 21;

template <typename Code>
constexpr posit_format formatIn() {
  return POSIT_FORMAT((8 * sizeof(Code)) - 1, 1, POSIT_TRUNCATE);
}

template <typename T>
std::vector<T> randomArray(std::mt19937_64 &random) {
  std::vector<T> values(length);
  for (T &value : values)
    value = static_cast<T>(random());
  return values;
}

template <typename Result, typename... Operands>
void checkEntryPoint(const char *name, posit_format format, auto reference,
                     Result (*scalar)(posit_format, Operands...), auto array,
                     const std::vector<Operands> &...operands) {
  std::vector<Result> out(length);
  array(format, operands.data()..., out.data(), length);
  for (size_t i = 0; i < length; ++i) {
    const auto expected =
        static_cast<Result>(reference(format, operands[i]...));
    EXPECT_EQ(scalar(format, operands[i]...), expected) << name;
    EXPECT_EQ(out[i], expected) << name;
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CHECK_UNARY(format, op, S, Result, Operand)                            \
  checkEntryPoint(#op #S, format, posit_##op, __posit_##op##_##S,              \
                  __posit_##op##_array_##S, randomArray<Operand>(random));
#define CHECK_BINARY(format, op, S, Result, Operand)                           \
  checkEntryPoint(#op #S, format, posit_##op, __posit_##op##_##S,              \
                  __posit_##op##_array_##S, randomArray<Operand>(random),      \
                  randomArray<Operand>(random));
#define CHECK_STORAGE(X, S, Code)                                              \
  POSIT_ELEMENTWISE_OPS(CHECK_UNARY, CHECK_BINARY, formatIn<Code>(), S, Code)
// NOLINTEND(bugprone-macro-parentheses)

TEST(EntryPoints, AreTheElementwiseFunctions) {
  std::mt19937_64 random(1);
  POSIT_STORAGE_TYPES(CHECK_STORAGE, )
}

template <typename Source>
void checkConvertFrom() {
  std::mt19937_64 random(1);
  const auto codes = randomArray<Source>(random);
  const posit_format format = formatIn<uint16_t>();
  std::vector<uint16_t> out(length);
  __posit_convert_array_i16(format, formatIn<Source>(), codes.data(),
                            out.data(), length);
  for (size_t i = 0; i < length; ++i)
    EXPECT_EQ(out[i], posit_convert(format, formatIn<Source>(), codes[i]));
}

TEST(EntryPoints, ConvertFromEachStorageWidth) {
  checkConvertFrom<uint8_t>();
  checkConvertFrom<uint16_t>();
  checkConvertFrom<uint32_t>();
}

TEST(EntryPoints, SumInAQuire) {
  const posit_format format = POSIT_FORMAT(16, 1, POSIT_NEAREST);
  const auto code = [&](int value) {
    return __posit_from_s32_i16(format, value);
  };
  const uint16_t a[] = {code(2), code(3)};
  const uint16_t b[] = {code(5), code(7)};
  uint32_t quire[POSIT_QUIRE_WORDS(16, 1)];
  __posit_quire_clear(format, quire);
  __posit_quire_mul_add_array_i16(format, quire, a, b, 2); // 31
  __posit_quire_mul_sub_array_i16(format, quire, a, a, 2); // 18
  __posit_quire_add_array_i16(format, quire, b, 2);        // 30
  __posit_quire_neg(format, quire);
  __posit_quire_mul_add_i16(format, quire, a[0], a[1]); // -24
  __posit_quire_mul_sub_i16(format, quire, b[0], b[1]); // -59
  __posit_quire_add_i16(format, quire, a[0]);
  EXPECT_EQ(__posit_quire_round_i16(format, quire), code(-57));
}

TEST(EntryPoints, AreAllDefined) {
#define ADDRESS(Result, symbol, parameters) reinterpret_cast<void *>(symbol),
  const std::vector<void *> addresses{POSIT_ENTRY_POINTS(ADDRESS)};
  EXPECT_EQ(std::set(addresses.begin(), addresses.end()).size(),
            addresses.size());
}

} // namespace
} // namespace pq::test
