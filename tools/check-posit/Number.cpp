//===- Number.cpp - The types of operands and results ---------------------===//

#include "tools/check-posit/Number.h"

#include <array>
#include <charconv>

using namespace pq;
using namespace pq::check;

oracle::PositType check::getOracle(PositFormat format) {
  return {static_cast<int>(format.width), static_cast<int>(format.es),
          format.rounding == Rounding::Truncate};
}

std::string check::getName(PositFormat format) {
  return llvm::formatv("posit<{0},{1}{2}>", format.width, format.es,
                       format.rounding == Rounding::Truncate ? ",truncate"
                                                             : "");
}

static oracle::FloatType asFloat(const NumberType &type) {
  return {static_cast<int>(type.exponentBits),
          static_cast<int>(type.width - type.exponentBits - 1)};
}

static oracle::IntegerType asInteger(const NumberType &type) {
  return {static_cast<int>(type.width), type.kind == NumberType::Kind::Signed};
}

unsigned NumberType::getStorageBytes() const {
  return llvm::PowerOf2Ceil(llvm::divideCeil(width, 8));
}

std::string NumberType::getSuffix() const {
  const char *prefix = kind == Kind::Signed ? "s" : "u";
  if (kind == Kind::Float)
    prefix = 2 * exponentBits == width ? "bf" : "f";
  return prefix + std::to_string(width);
}

oracle::Real NumberType::valueOf(uint64_t bits) const {
  if (kind == Kind::Posit)
    return getOracle(format).valueOf(bits);
  if (kind == Kind::Plain)
    return mpq_class(bits);
  return kind == Kind::Float ? asFloat(*this).valueOf(bits)
                             : asInteger(*this).valueOf(bits);
}

uint64_t NumberType::round(const oracle::Real &value) const {
  if (kind == Kind::Posit)
    return getOracle(format).round(value);
  return kind == Kind::Float ? asFloat(*this).round(value)
                             : asInteger(*this).round(value);
}

static bool isNaN(const NumberType &type, uint64_t bits) {
  return type.kind == NumberType::Kind::Float && !type.valueOf(bits) &&
         llvm::countr_zero(bits) < asFloat(type).fractionBits;
}

bool NumberType::isSame(uint64_t a, uint64_t b) const {
  return a == b || (isNaN(*this, a) && isNaN(*this, b));
}

static std::string describeValue(const NumberType &type, uint64_t bits) {
  const oracle::Real value = type.valueOf(bits);
  if (!value && type.kind != NumberType::Kind::Float)
    return "NaR";
  if (isNaN(type, bits))
    return "NaN";
  if (!value)
    return (bits & type.getSignBit()) != 0 ? "-inf" : "inf";
  if (*value != value->get_d())
    return value->get_str();
  std::array<char, 32> text{};
  return {text.begin(),
          std::to_chars(text.begin(), text.end(), value->get_d()).ptr};
}

std::string NumberType::describe(uint64_t bits) const {
  return llvm::formatv("{0:x} ({1})", bits, describeValue(*this, bits));
}
