//===- ExactSums.cpp - Proves that a contraction is exact in int32 --------===//

#include "codegen/Contraction/ExactSums.h"
#include "codegen/Elements/Scaling.h"
#include "dialect/Posit/IR/Counts.h"
#include "posit/Convert.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// Each segment is a loop of its own in the code.
static constexpr size_t maxSegments = 64;
/// Summing in floats is quicker than finishing an integer sum this short.
static constexpr int64_t minProducts = 8;

namespace {
/// Neighbouring channels of the input that count in one unit.
struct ChannelRange {
  int64_t channels;
  /// 0 where the input is all zeros, which suit any unit.
  double unit;
  int64_t largestCount;
};
using ChannelRanges = SmallVector<ChannelRange, 2>;
} // namespace

static bool join(ChannelRange &range, const ChannelRange &other) {
  if (range.unit != other.unit && range.unit != 0 && other.unit != 0)
    return false;
  range.unit = std::max(range.unit, other.unit);
  range.largestCount = std::max(range.largestCount, other.largestCount);
  return true;
}

static ChannelRanges describeCodes(posit::DequantizeOp op, int64_t channels) {
  std::optional<StoredPosits> posits = StoredPosits::of(op);
  if (!posits || posits->getLargestCount() > INT16_MAX)
    return {};
  return {{channels, posits->getUnit(),
           static_cast<int64_t>(posits->getLargestCount())}};
}

/// Empty unless `tensor` is only views of narrow posits and of zeros.
static ChannelRanges findRanges(Value tensor) {
  ArrayRef<int64_t> shape = nn::getShape(tensor);
  int64_t channels = shape.empty() ? 1 : shape.back();
  if (isZeros(tensor))
    return {{channels, 0, 0}};
  Operation *op = tensor.getDefiningOp();
  if (auto dequantize = dyn_cast_if_present<posit::DequantizeOp>(op))
    return describeCodes(dequantize, channels);
  if (!isStaticView(op))
    return {};

  ChannelRanges ranges;
  for (Value input : op->getOperands()) {
    ChannelRanges below = findRanges(input);
    if (below.empty())
      return {};
    for (const ChannelRange &range : below) {
      if (!ranges.empty() && join(ranges.back(), range))
        ranges.back().channels += range.channels;
      else
        ranges.push_back(range);
    }
  }
  auto concat = dyn_cast<nn::ConcatOp>(op);
  if (concat && concat.getAxis() + 1 == shape.size())
    return ranges;
  ranges.front().channels = channels;
  return ranges.size() == 1 ? ranges : ChannelRanges{};
}

/// The largest sum of weight magnitudes, in minpos, of any output channel and
/// repeat.
static int64_t findLargestSum(const PackedWeights &weights,
                              const ContractionShape &shape,
                              const Segment &segment) {
  PositFormat format = weights.posit.getFormat();
  std::vector<int64_t> counts(size_t{1} << format.width);
  for (auto [code, count] : llvm::enumerate(counts)) {
    // A NaR weight has no count, so no sum with it passes.
    double value = positToDouble(format, code);
    count = std::isnan(value) ? INT32_MAX
                              : static_cast<int64_t>(std::ldexp(
                                    std::abs(value), format.maxExponent()));
  }

  int64_t taps = shape.getTaps();
  int64_t outputs = shape.groups * shape.outputChannels;
  std::vector<int64_t> sums(segment.repeats * outputs);
  constexpr int64_t block = 64;
  for (int64_t first = 0; first < outputs; first += block)
    for (int64_t channel : llvm::seq(segment.repeats * segment.channels)) {
      int64_t *repeatSums = &sums[channel / segment.channels * outputs];
      for (int64_t output :
           llvm::seq(first, std::min(first + block, outputs))) {
        int64_t start =
            (output * shape.weightOutputStride) +
            ((segment.firstChannel + channel) * shape.weightInputStride);
        for (int64_t tap = 0; tap < taps; ++tap)
          repeatSums[output] += counts[weights.data.getInteger(start + tap) &
                                       (std::ssize(counts) - 1)];
      }
    }
  return *llvm::max_element(sums);
}

/// Cuts `whole` wherever the weights' scales change. The groups that it covers
/// in full become one repeated segment.
static SmallVector<Segment, 3> cutAtGroups(const Segment &whole,
                                           const PackedWeights &weights) {
  if (!weights.groupScales)
    return {whole};
  int64_t size = weights.groupScales->channels;
  int64_t end = whole.firstChannel + whole.channels;
  SmallVector<Segment, 3> pieces;
  for (int64_t first = whole.firstChannel; first < end;) {
    int64_t channels = std::min(size - (first % size), end - first);
    int64_t repeats = channels == size ? (end - first) / size : 1;
    pieces.push_back({first, channels, whole.unit, repeats});
    first += channels * repeats;
  }
  return pieces;
}

/// Appends `segment`, cut until each piece is safe.
static bool appendSafely(SmallVectorImpl<Segment> &segments, Segment segment,
                         int64_t largestInput, const PackedWeights &weights,
                         const ContractionShape &shape) {
  if (findLargestSum(weights, shape, segment) <
      INT32_MAX / std::max<int64_t>(largestInput, 1)) {
    segments.push_back(segment);
    return segments.size() <= maxSegments;
  }
  if (segment.channels * shape.getTaps() < 2 * minProducts ||
      segment.channels < 4)
    return false;
  if (segment.repeats > 1) {
    // Repeats share their code, so their pieces must be equal.
    int64_t pieces = 2;
    while (segment.channels % pieces != 0)
      ++pieces;
    segment.channels /= pieces;
    segment.repeats *= pieces;
    return segment.channels * shape.getTaps() >= minProducts &&
           appendSafely(segments, segment, largestInput, weights, shape);
  }
  Segment front = segment;
  front.channels = segment.channels / 4 * 2;
  segment.firstChannel += front.channels;
  segment.channels -= front.channels;
  return appendSafely(segments, front, largestInput, weights, shape) &&
         appendSafely(segments, segment, largestInput, weights, shape);
}

SmallVector<Segment, 1>
codegen::findExactSegments(Value input, const PackedWeights &weights,
                           const ContractionShape &shape, bool roundsInput) {
  if (!weights.posit || !posit::countsFitInt16(weights.posit.getFormat()))
    return {};
  ChannelRanges ranges =
      roundsInput ? ChannelRanges{{nn::getShape(input).back(), 1,
                                   llvm::maxIntN(roundedInputBits + 1)}}
                  : findRanges(input);
  if ((shape.groups > 1 || shape.isDepthwise) && ranges.size() > 1)
    return {};

  SmallVector<Segment, 1> segments;
  int64_t firstChannel = 0;
  for (const ChannelRange &range : ranges) {
    Segment segment{firstChannel,
                    shape.isDepthwise ? 1 : range.channels / shape.groups,
                    static_cast<float>(std::ldexp(
                        range.unit, -weights.posit.getFormat().maxExponent()))};
    if (!std::isnormal(segment.unit))
      return {};
    for (const Segment &piece : cutAtGroups(segment, weights))
      if (!appendSafely(segments, piece, range.largestCount, weights, shape))
        return {};
    firstChannel += range.channels;
  }
  return segments;
}

/// Euclid's algorithm is exact on floats.
float codegen::findCommonUnit(ArrayRef<Segment> segments) {
  float common = 0;
  for (const Segment &segment : segments)
    for (float other = segment.unit; other != 0;)
      common = std::exchange(other, std::fmod(common, other));
  return common;
}

bool codegen::addUpInInt64(ArrayRef<Segment> segments) {
  double units = 0;
  for (const Segment &segment : segments)
    units += double{segment.unit} * static_cast<double>(segment.repeats);
  return units / findCommonUnit(segments) <= INT32_MAX;
}
