//===- Number.h - The types of operands and results -----------------------===//

#ifndef PQ_TOOLS_CHECK_POSIT_NUMBER_H
#define PQ_TOOLS_CHECK_POSIT_NUMBER_H

#include "posit/Format.h"
#include "tools/check-posit/Oracle.h"

#include <string>

namespace pq::check {

oracle::PositType getOracle(PositFormat format);

/// As in "posit<8,1>" and "posit<8,1,truncate>".
std::string getName(PositFormat format);

/// What a zero-extended bit pattern means.
struct NumberType {
  enum class Kind : uint8_t { Posit, Float, Signed, Unsigned, Plain };

  Kind kind;
  unsigned width;
  /// For a posit.
  PositFormat format = {};
  /// For a float.
  unsigned exponentBits = 0;

  static NumberType posit(PositFormat format) {
    return {Kind::Posit, format.width, format};
  }
  static NumberType ieee(unsigned width, unsigned exponentBits) {
    return {Kind::Float, width, {}, exponentBits};
  }

  uint64_t getMask() const { return UINT64_MAX >> (64 - width); }
  uint64_t getSignBit() const { return uint64_t{1} << (width - 1); }
  unsigned getStorageBytes() const;
  /// As the entry points spell it: "f32", "s64". Not for a posit.
  std::string getSuffix() const;

  oracle::Real valueOf(uint64_t bits) const;
  uint64_t round(const oracle::Real &value) const;

  /// Equal bits, or two NaNs.
  bool isSame(uint64_t a, uint64_t b) const;
  /// As in "0x48 (1.25)".
  std::string describe(uint64_t bits) const;
};

} // namespace pq::check

#endif // PQ_TOOLS_CHECK_POSIT_NUMBER_H
