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
  /// The least and the greatest count. Padding makes 0 one of them.
  int64_t low = 0;
  int64_t high = 0;
  /// Whether the counts can be worked out in bytes.
  bool hasByteDecoder = true;

  void include(const ChannelRange &other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
    hasByteDecoder &= other.hasByteDecoder;
  }
};
using ChannelRanges = SmallVector<ChannelRange, 2>;
} // namespace

static bool join(ChannelRange &range, const ChannelRange &other) {
  if (range.unit != other.unit && range.unit != 0 && other.unit != 0)
    return false;
  range.unit = std::max(range.unit, other.unit);
  range.include(other);
  return true;
}

static ChannelRanges describeCodes(posit::DequantizeOp op, int64_t channels) {
  std::optional<StoredPosits> posits = StoredPosits::of(op);
  if (!posits || posits->getLargestCount() > INT16_MAX)
    return {};
  auto [low, high] = posits->getCountRange();
  return {{channels, posits->getUnit(), std::min<int64_t>(low, 0),
           std::max<int64_t>(high, 0),
           posits->type.getEs() == 0 && posits->type.getWidth() <= CHAR_BIT}};
}

/// Empty unless `tensor` is only views of narrow posits and of zeros.
static ChannelRanges findRanges(Value tensor) {
  ArrayRef<int64_t> shape = nn::getShape(tensor);
  int64_t channels = shape.empty() ? 1 : shape.back();
  if (isZeros(tensor))
    return {{channels, 0}};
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

std::vector<int64_t> codegen::sumWeights(const ContractionPlan &plan,
                                         const Segment &segment,
                                         ArrayRef<int64_t> values) {
  const ContractionShape &shape = plan.shape;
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
          repeatSums[output] +=
              values[plan.weights->data.getInteger(start + tap) &
                     (std::ssize(values) - 1)];
      }
    }
  return sums;
}

int64_t codegen::findLargestSum(const ContractionPlan &plan,
                                const Segment &segment) {
  std::vector<int64_t> magnitudes = plan.weights->tabulateCounts();
  for (int64_t &count : magnitudes)
    count = std::abs(count);
  return *llvm::max_element(sumWeights(plan, segment, magnitudes));
}

static bool fitIn(ScalarType type, const PackedWeights &weights) {
  if (type.bits > CHAR_BIT)
    return true;
  const std::vector<int64_t> counts = weights.tabulateCounts();
  return weights.posit.getWidth() <= CHAR_BIT &&
         llvm::all_of(llvm::seq(weights.data.size()), [&](int64_t index) {
           return llvm::isInt<CHAR_BIT>(
               counts[weights.data.get<uint8_t>(index) & (counts.size() - 1)]);
         });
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
static bool appendSafely(ContractionPlan &plan, Segment segment,
                         int64_t largestInput) {
  SmallVectorImpl<Segment> &segments = plan.segments;
  const ContractionShape &shape = plan.shape;
  if (findLargestSum(plan, segment) <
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
           appendSafely(plan, segment, largestInput);
  }
  Segment front = segment;
  front.channels = segment.channels / 4 * 2;
  segment.firstChannel += front.channels;
  segment.channels -= front.channels;
  return appendSafely(plan, front, largestInput) &&
         appendSafely(plan, segment, largestInput);
}

/// The least that brings all counts within `type`, if any does.
static std::optional<int64_t> findZeroPoint(const ChannelRange &all,
                                            ScalarType type) {
  if (all.high - all.low > type.getMax() - type.getMin() ||
      (type.bits == CHAR_BIT && !all.hasByteDecoder))
    return std::nullopt;
  return std::clamp<int64_t>(0, type.getMin() - all.low,
                             type.getMax() - all.high);
}

bool codegen::planExactSums(ContractionPlan &plan, Value input) {
  const PackedWeights &weights = *plan.weights;
  const ContractionShape &shape = plan.shape;
  if (!weights.posit || !posit::countsFitInt16(weights.posit.getFormat()))
    return false;
  const int64_t most = llvm::maxIntN(plan.inputBits);
  const ChannelRanges ranges =
      plan.roundsInput
          ? ChannelRanges{{nn::getShape(input).back(), 1, -most, most}}
          : findRanges(input);
  ChannelRange all{};
  for (const ChannelRange &range : ranges)
    all.include(range);
  const std::optional<int64_t> zeroPoint = findZeroPoint(all, plan.dot->input);
  if (ranges.empty() || !zeroPoint || !fitIn(plan.dot->weight, weights) ||
      ((shape.groups > 1 || shape.isDepthwise) && ranges.size() > 1))
    return false;

  plan.zeroPoint = *zeroPoint;
  plan.inputRange = {all.low, all.high};
  plan.segments.clear();
  int64_t firstChannel = 0;
  for (const ChannelRange &range : ranges) {
    Segment segment{firstChannel,
                    shape.isDepthwise ? 1 : range.channels / shape.groups,
                    static_cast<float>(std::ldexp(
                        range.unit, -weights.posit.getFormat().maxExponent()))};
    if (!std::isnormal(segment.unit))
      return false;
    for (const Segment &piece : cutAtGroups(segment, weights))
      if (!appendSafely(plan, piece, std::max(-range.low, range.high)))
        return false;
    firstChannel += range.channels;
  }
  return true;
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
