//===- Elements.cpp - Reads and converts elements of any type -------------===//

#include "data/Elements.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/SmallString.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

using namespace llvm;
using namespace pq;

namespace {
template <APFloat::Semantics Format>
struct Half {
  uint16_t bits;
};

struct Boolean {
  uint8_t byte;
};
} // namespace

/// Calls `action` with a value of the C++ type that stores `type`.
template <typename Action>
static auto withStorage(DataType type, Action action) {
  switch (type) {
  case DataType::Float32:
    return action(float{});
  case DataType::Float16:
    return action(Half<APFloat::S_IEEEhalf>{});
  case DataType::BFloat16:
    return action(Half<APFloat::S_BFloat>{});
  case DataType::Float64:
    return action(double{});
  case DataType::Int8:
    return action(int8_t{});
  case DataType::Int16:
    return action(int16_t{});
  case DataType::Int32:
    return action(int32_t{});
  case DataType::Int64:
    return action(int64_t{});
  case DataType::UInt8:
    return action(uint8_t{});
  case DataType::UInt16:
    return action(uint16_t{});
  case DataType::UInt32:
    return action(uint32_t{});
  case DataType::UInt64:
    return action(uint64_t{});
  case DataType::Bool:
    return action(Boolean{});
  default:
    llvm_unreachable("no data has a type that only an import has");
  }
}

// `widen` gives an element as a double, int64_t or uint64_t, exactly.

template <std::floating_point T>
static double widen(T value) {
  return value;
}

template <std::signed_integral T>
static int64_t widen(T value) {
  return value;
}

template <std::unsigned_integral T>
static uint64_t widen(T value) {
  return value;
}

static uint64_t widen(Boolean value) { return value.byte == 0 ? 0 : 1; }

static double widen(Half<APFloat::S_BFloat> value) {
  return std::bit_cast<float>(uint32_t{value.bits} << 16);
}

static double widen(Half<APFloat::S_IEEEhalf> value) {
  const uint32_t sign = (value.bits & 0x8000U) << 16;
  const uint32_t rest = (value.bits & 0x7FFFU) << 13;
  if (rest >= 0x0F800000)
    return std::bit_cast<float>(sign | rest | 0x7F800000);
  // The same fields in a float are too small by the difference of the biases.
  return std::bit_cast<float>(sign | rest) * 0x1p112;
}

template <typename T>
static auto load(const void *data, size_t index) {
  T element;
  std::memcpy(&element, static_cast<const char *>(data) + index * sizeof(T),
              sizeof(T));
  return widen(element);
}

// `narrow` takes what `widen` gives, and says whether `result` can hold it.

template <typename Wide, std::floating_point T>
static bool narrow(Wide value, T &result) {
  result = static_cast<T>(value);
  return std::isinf(result) == std::isinf(value);
}

template <typename Wide, std::integral T>
static bool narrow(Wide value, T &result) {
  if constexpr (std::integral<Wide>) {
    if (!std::in_range<T>(value))
      return false;
  } else {
    // The largest 64-bit integers are not doubles, but the next ones are.
    double end = std::ldexp(1.0, std::numeric_limits<T>::digits);
    if (value != std::trunc(value) || value >= end ||
        value < static_cast<double>(std::numeric_limits<T>::min()))
      return false;
  }
  result = static_cast<T>(value);
  return true;
}

template <typename Wide>
static bool narrow(Wide value, Boolean &result) {
  return narrow(value, result.byte) && result.byte <= 1;
}

template <typename Wide, APFloat::Semantics Format>
static bool narrow(Wide value, Half<Format> &result) {
  APFloat rounded(static_cast<double>(value));
  bool inexact = false;
  rounded.convert(APFloat::EnumToSemantics(Format),
                  APFloat::rmNearestTiesToEven, &inexact);
  result.bits = static_cast<uint16_t>(rounded.bitcastToAPInt().getZExtValue());
  return rounded.isInfinity() == std::isinf(value);
}

template <std::integral Wide>
static std::string formatValue(Wide value) {
  return std::to_string(value);
}

static std::string formatValue(double value) {
  SmallString<32> text;
  APFloat(value).toString(text);
  return text.str().str();
}

static Error makeMisfitError(size_t index, StringRef value, DataType type) {
  return createStringError("element " + Twine(index) + " is " + value +
                           ", which " + getInfo(type).name + " cannot hold");
}

template <typename From, typename To>
static Error convert(ArrayRef<char> bytes, DataType to,
                     std::vector<char> &result) {
  size_t count = bytes.size() / sizeof(From);
  result.resize(count * sizeof(To));
  for (size_t i = 0; i < count; ++i) {
    auto value = load<From>(bytes.data(), i);
    To element;
    if (!narrow(value, element))
      return makeMisfitError(i, formatValue(value), to);
    std::memcpy(&result[i * sizeof(To)], &element, sizeof(To));
  }
  return Error::success();
}

double eval::readElement(DataType type, const void *data, int64_t index) {
  return withStorage(type, [&]<typename T>(T) {
    return static_cast<double>(load<T>(data, index));
  });
}

void eval::readElements(DataType type, const void *data, int64_t first,
                        MutableArrayRef<double> values) {
  withStorage(type, [=]<typename T>(T) {
    double *result = values.data();
    for (size_t i = 0, count = values.size(); i < count; ++i)
      result[i] = static_cast<double>(load<T>(data, first + i));
  });
}

std::vector<double> eval::toDoubles(DataType type, ArrayRef<char> bytes) {
  std::vector<double> values(bytes.size() / getInfo(type).bytes);
  readElements(type, bytes.data(), 0, values);
  return values;
}

Error eval::convertElements(DataType from, ArrayRef<char> bytes, DataType to,
                            std::vector<char> &result) {
  // A file's true may be any byte but 0; a model's must be 1.
  if (from == to && to != DataType::Bool) {
    result.assign(bytes.begin(), bytes.end());
    return Error::success();
  }
  return withStorage(from, [&]<typename From>(From) {
    return withStorage(to, [&]<typename To>(To) {
      return convert<From, To>(bytes, to, result);
    });
  });
}
