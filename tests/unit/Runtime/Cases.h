//===- Cases.h - Formats and operands for the library's tests -------------===//

#ifndef PQ_TESTS_UNIT_RUNTIME_CASES_H
#define PQ_TESTS_UNIT_RUNTIME_CASES_H

#include "posit/Encoding.h"
#include "posit/PackedFormat.h"
#include "tools/check-posit/Oracle.h"

#include <random>
#include <string>
#include <vector>

namespace pq::test {

/// Every valid format up to a width, in both roundings.
inline std::vector<PositFormat> allFormats(unsigned maxWidth = 32) {
  std::vector<PositFormat> formats;
  for (unsigned width = 3; width <= maxWidth; ++width)
    for (unsigned es = 0; es <= 3 && es + 2 <= width; ++es)
      for (const Rounding rounding : {Rounding::Nearest, Rounding::Truncate})
        formats.push_back({width, es, rounding});
  return formats;
}

inline oracle::PositType oracleFor(PositFormat format) {
  return {static_cast<int>(format.width), static_cast<int>(format.es),
          format.rounding == Rounding::Truncate};
}

inline std::string describe(PositFormat format) {
  return "posit<" + std::to_string(format.width) + "," +
         std::to_string(format.es) +
         (format.rounding == Rounding::Truncate ? ",truncate>" : ">");
}

/// A code whose regime is as likely long as short, and which often ends in
/// zeros, as the operands of ties and exact results do.
inline uint32_t randomCode(PositFormat format, std::mt19937 &random) {
  auto bits = static_cast<uint32_t>(random());
  if (random() % 2 == 0)
    bits = static_cast<uint32_t>(static_cast<int32_t>(bits) >> random() % 31);
  uint32_t code = bits >> (33 - format.width);
  if (random() % 3 == 0)
    code &= ~uint32_t{0} << random() % (format.width - 1);
  return (random() % 2 == 0 ? code : 0 - code) & codeMask(format);
}

/// Every code if there are at most `count`; else edge values and random ones.
inline std::vector<uint32_t> sampleCodes(PositFormat format, size_t count) {
  std::vector<uint32_t> codes;
  if (codeMask(format) < count) {
    for (uint32_t code = 0; code <= codeMask(format); ++code)
      codes.push_back(code);
    return codes;
  }
  for (uint32_t quadrant = 0; quadrant < 4; ++quadrant)
    for (const int offset : {-1, 0, 1})
      codes.push_back(((quadrant * oneCode(format)) + offset) &
                      codeMask(format));
  std::mt19937 random(packFormat(format));
  while (codes.size() < count)
    codes.push_back(randomCode(format, random));
  return codes;
}

/// Sets the bits that the library must ignore.
inline uint32_t dirty(PositFormat format, uint32_t code) {
  return code | (0xa5a5a5a5 & ~codeMask(format));
}

} // namespace pq::test

#endif // PQ_TESTS_UNIT_RUNTIME_CASES_H
