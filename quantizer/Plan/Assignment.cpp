//===- Assignment.cpp - How one tensor is stored as posits ----------------===//

#include "quantizer/Plan/Assignment.h"
#include "quantizer/Plan/ScaleStream.h"

#include "posit/Convert.h"
#include "posit/PackedFormat.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <array>
#include <cmath>
#include <map>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

static constexpr float maxOffset = 4;

void Assignment::simplify() {
  if (scales.size() == 1)
    scaleShape.clear();
  if (all_of(shifts, [](int shift) { return shift == 0; })) {
    shifts.clear();
    shiftAxis = 0;
  }
}

std::string quantizer::toString(PositFormat format) {
  return formatv("posit<{0},{1}>", format.width, format.es);
}

double quantizer::getFlushLimit(PositFormat format, bool flush) {
  return flush ? posit::getFlushLimit(format) : 0;
}

bool quantizer::isValidOffset(PositFormat format, float offset) {
  return std::abs(offset) <= maxOffset &&
         positToDouble(format, positFromFloat(format, offset)) == offset;
}

static Error verifyScales(const Assignment &assignment,
                          ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> counts = assignment.scaleShape;
  if (!counts.empty() && counts.size() != shape.size())
    return createStringError("expected a scale shape of rank " +
                             Twine(shape.size()));
  int64_t expected = 1;
  for (auto [count, size] : zip(counts, shape)) {
    if (count < 1 || count > size || size % count != 0 ||
        MulOverflow(expected, count, expected))
      return createStringError("cannot share " + Twine(count) +
                               " scales among " + Twine(size) + " elements");
  }
  if (std::ssize(assignment.scales) != expected)
    return createStringError("expected " + Twine(expected) +
                             (expected == 1 ? " scale" : " scales") +
                             ", but found " + Twine(assignment.scales.size()));
  // A subnormal scale has no finite reciprocal.
  for (auto [index, scale] : enumerate(assignment.scales))
    if (scale < 0 || !std::isnormal(scale))
      return createStringError("scale " + Twine(index) +
                               " must be a positive, finite, normal f32");
  return Error::success();
}

static Error verifyShifts(const Assignment &assignment,
                          ArrayRef<int64_t> shape) {
  ArrayRef<int> shifts = assignment.shifts;
  if (shifts.empty())
    return Error::success();
  int64_t axis = assignment.shiftAxis;
  if (axis < 0 || axis >= std::ssize(shape))
    return createStringError("there is no axis " + Twine(axis) +
                             " to have shifts");
  if (std::ssize(shifts) != shape[axis])
    return createStringError("expected a shift for each of the " +
                             Twine(shape[axis]) + " indices of axis " +
                             Twine(axis) + ", but found " +
                             Twine(shifts.size()));
  for (auto [index, shift] : enumerate(shifts))
    if (shift < -maxShift || shift > maxShift)
      return createStringError("shift " + Twine(index) + " must be from " +
                               Twine(-maxShift) + " to " + Twine(maxShift));
  auto [least, most] = std::ranges::minmax(shifts);
  auto [smallest, largest] = std::ranges::minmax(assignment.scales);
  if (!std::isnormal(std::ldexp(smallest, least)) ||
      !std::isnormal(std::ldexp(largest, most)))
    return createStringError("the shifts take a scale out of the range of f32");
  return Error::success();
}

Error quantizer::verify(const Assignment &assignment, ArrayRef<int64_t> shape) {
  std::string format = toString(assignment.format);
  if (const char *reason = assignment.format.whyInvalid())
    return createStringError(format + " is not a valid format: " + reason);
  if (!isValidOffset(assignment.format, assignment.offset))
    return createStringError("the offset must be a value that " + format +
                             " holds exactly, from -4 to 4");
  if (assignment.window && !assignment.window->isValid(assignment.format))
    return createStringError(
        "the window must reach from 0 or less to 0 or more");
  if (Error error = verifyScales(assignment, shape))
    return error;
  return verifyShifts(assignment, shape);
}

template <typename Code>
static void roundBlock(PositFormat format, ArrayRef<float> values,
                       Code *codes) {
  if constexpr (sizeof(Code) == 1) {
    auto *bytes = reinterpret_cast<uint8_t *>(codes);
    posit8_from_float_array(packFormat(format), values.data(), bytes,
                            values.size());
    for (size_t i = 0; i < values.size(); ++i)
      codes[i] = static_cast<Code>(signExtendCode(format, bytes[i]));
  } else {
    for (size_t i = 0; i < values.size(); ++i)
      codes[i] = static_cast<Code>(
          signExtendCode(format, positFromFloat(format, values[i])));
  }
}

void quantizer::encode(const Assignment &assignment, ArrayRef<int64_t> shape,
                       ArrayRef<float> values, void *codes) {
  const PositFormat format = assignment.format;
  const float offset = assignment.offset;
  const auto flushLimit =
      static_cast<float>(getFlushLimit(format, assignment.flush));
  std::array<float, ScaleStream::blockSize> scaled{};
  auto encodeBlock = [&](size_t first, ArrayRef<float> scales) {
    const float *source = values.data() + first;
    const size_t count = scales.size();
    // A fused product is a call on most hosts, and only an offset needs it.
    if (offset == 0)
      for (size_t i = 0; i < count; ++i)
        scaled[i] = source[i] * (1 / scales[i]);
    else
      for (size_t i = 0; i < count; ++i)
        scaled[i] = std::fma(source[i], 1 / scales[i], -offset);
    for (size_t i = 0; i < count; ++i)
      scaled[i] = std::abs(scaled[i]) <= flushLimit ? 0 : scaled[i];
    if (const std::optional<posit::Window> window = assignment.window)
      for (size_t i = 0; i < count; ++i)
        scaled[i] = window->clamp(scaled[i]);
    withStorageType(format, [&]<typename Code>(Code) {
      roundBlock(format, ArrayRef(scaled).take_front(count),
                 static_cast<Code *>(codes) + first);
    });
  };
  ScaleStream(assignment, shape).run(values.size(), encodeBlock);
}

/// The value of each code of a format of 16 bits or fewer.
static const float *getValueTable(PositFormat format) {
  thread_local std::map<std::pair<unsigned, unsigned>, std::vector<float>>
      tables;
  std::vector<float> &table = tables[{format.width, format.es}];
  if (table.empty())
    for (uint32_t code = 0; code <= codeMask(format); ++code)
      table.push_back(positToFloat(format, code));
  return table.data();
}

void quantizer::decode(const Assignment &assignment, ArrayRef<int64_t> shape,
                       const void *codes, MutableArrayRef<float> values) {
  const PositFormat format = assignment.format;
  const float offset = assignment.offset;
  const uint32_t mask = codeMask(format);
  const float *table = format.width <= 16 ? getValueTable(format) : nullptr;
  withStorageType(format, [&]<typename Code>(Code) {
    auto decodeBlock = [=](size_t first, ArrayRef<float> scales) {
      const auto *bits =
          static_cast<const std::make_unsigned_t<Code> *>(codes) + first;
      float *__restrict results = values.data() + first;
      // Only the look-ups are scalar, so they have a loop of their own.
      if (table) {
#pragma GCC unroll 4
        for (size_t i = 0; i < scales.size(); ++i)
          results[i] = table[bits[i] & mask];
      } else {
        for (size_t i = 0; i < scales.size(); ++i)
          results[i] = positToFloat(format, bits[i] & mask);
      }
      for (size_t i = 0; i < scales.size(); ++i)
        results[i] = (results[i] + offset) * scales[i];
    };
    ScaleStream(assignment, shape).run(values.size(), decodeBlock);
  });
}
