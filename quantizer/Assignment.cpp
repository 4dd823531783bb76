//===- Assignment.cpp - How one tensor is stored as posits ----------------===//

#include "quantizer/Assignment.h"
#include "quantizer/RoundingError.h"

#include "posit/Convert.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

static constexpr float maxOffset = 4;

std::string quantizer::toString(PositFormat format) {
  return formatv("posit<{0},{1}>", format.width, format.es);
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

Error quantizer::verify(const Assignment &assignment, ArrayRef<int64_t> shape) {
  std::string format = toString(assignment.format);
  if (const char *reason = assignment.format.whyInvalid())
    return createStringError(format + " is not a valid format: " + reason);
  if (!isValidOffset(assignment.format, assignment.offset))
    return createStringError("the offset must be a value that " + format +
                             " holds exactly, from -4 to 4");
  return verifyScales(assignment, shape);
}

/// Visits the runs of neighbouring elements that share one scale.
static void forEachRun(const Assignment &assignment, ArrayRef<int64_t> shape,
                       int64_t size,
                       function_ref<void(int64_t, int64_t, float)> visit) {
  ArrayRef<int64_t> counts = assignment.scaleShape;
  int64_t length = 1;
  size_t axes = counts.size();
  while (axes > 0 && counts[axes - 1] == 1)
    length *= shape[--axes];
  if (axes == 0) {
    visit(0, size, assignment.scales.front());
    return;
  }
  length *= shape[axes - 1] / counts[axes - 1];
  for (int64_t begin = 0; begin < size; begin += length) {
    int64_t rest = begin / length;
    int64_t index = rest % counts[axes - 1];
    int64_t stride = counts[axes - 1];
    rest /= stride;
    for (size_t axis = axes - 1; axis-- > 0;) {
      index += rest % shape[axis] / (shape[axis] / counts[axis]) * stride;
      stride *= counts[axis];
      rest /= shape[axis];
    }
    visit(begin, begin + length, assignment.scales[index]);
  }
}

/// Calls `visit` with a zero of the integer type that holds a code.
template <typename Visitor>
static void withStorageType(PositFormat format, Visitor visit) {
  if (format.storageWidth() == 8)
    visit(int8_t{});
  else if (format.storageWidth() == 16)
    visit(int16_t{});
  else
    visit(int32_t{});
}

void quantizer::encode(const Assignment &assignment, ArrayRef<int64_t> shape,
                       ArrayRef<float> values, void *codes) {
  const PositFormat format = assignment.format;
  const float offset = assignment.offset;
  const double flushLimit = getFlushLimit(format, assignment.flush);
  withStorageType(format, [&]<typename Code>(Code) {
    auto encodeRun = [=](int64_t begin, int64_t end, float scale) {
      float reciprocal = 1 / scale;
      for (int64_t i = begin; i < end; ++i) {
        float value = std::fma(values[i], reciprocal, -offset);
        uint32_t code =
            std::abs(value) <= flushLimit ? 0 : positFromFloat(format, value);
        static_cast<Code *>(codes)[i] =
            static_cast<Code>(signExtendCode(format, code));
      }
    };
    forEachRun(assignment, shape, std::ssize(values), encodeRun);
  });
}

void quantizer::decode(const Assignment &assignment, ArrayRef<int64_t> shape,
                       const void *codes, MutableArrayRef<float> values) {
  const PositFormat format = assignment.format;
  const float offset = assignment.offset;
  const auto mask = maskTrailingOnes<uint32_t>(format.width);
  withStorageType(format, [&]<typename Code>(Code) {
    auto decodeRun = [=](int64_t begin, int64_t end, float scale) {
      const auto *bits = static_cast<const std::make_unsigned_t<Code> *>(codes);
      for (int64_t i = begin; i < end; ++i)
        values[i] = (positToFloat(format, bits[i] & mask) + offset) * scale;
    };
    forEachRun(assignment, shape, std::ssize(values), decodeRun);
  });
}
