//===- Winograd.cpp - Winograd's convolution, exact in integers -----------===//

#include "codegen/Contraction/Winograd.h"
#include "codegen/Contraction/ExactSums.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Line = SmallVector<Lanes, 6>;

/// Applies `transform` down each column of a square, and then along each row.
template <typename T, typename Transform>
static SmallVector<T> transformSquare(ArrayRef<T> square, int64_t side,
                                      Transform transform) {
  SmallVector<SmallVector<T, 6>, 6> rows;
  for (int64_t column : llvm::seq(side)) {
    SmallVector<T, 6> line;
    for (int64_t row : llvm::seq(side))
      line.push_back(square[(row * side) + column]);
    line = transform(line);
    rows.resize(line.size());
    for (auto [row, value] : llvm::zip(rows, line))
      row.push_back(value);
  }
  SmallVector<T> result;
  for (const SmallVector<T, 6> &row : rows)
    llvm::append_range(result, transform(row));
  return result;
}

static Line transformInputLine(ArrayRef<Lanes> d) {
  if (d.size() == 4)
    return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
  Lanes even = d[4] - d[2];
  Lanes odd = d[3] - d[1];
  Lanes evenOfOne = d[4] - (d[2] << 2);
  Lanes oddOfOne = d[3] - (d[1] << 2);
  Lanes first = ((d[0] - d[2]) << 2) + even;
  Lanes last = d[5] - d[3];
  last = last - (odd << 2);
  odd = odd + odd;
  return {first,      evenOfOne + oddOfOne, evenOfOne - oddOfOne,
          even + odd, even - odd,           last};
}

/// The filter's polynomial at each point.
template <typename T>
static SmallVector<T> transformTaps(ArrayRef<T> taps, int64_t size) {
  return transformSquare(taps, 3, [&](ArrayRef<T> g) {
    T even = g[0] + g[2];
    SmallVector<T, 6> line = {g[0], even + g[1], even - g[1]};
    if (size == 4) {
      even = (g[2] * 4) + g[0];
      T odd = g[1] + g[1];
      line.append({even + odd, even - odd});
    }
    line.push_back(g[2]);
    return line;
  });
}

/// The outputs times 2, or times 24, 12, 6 and 6.
static Line transformSumLine(ArrayRef<Lanes> m) {
  Lanes even = m[1] + m[2];
  Lanes odd = m[1] - m[2];
  if (m.size() == 4)
    return {even + (m[0] + m[0]), odd - (m[3] + m[3])};
  Lanes farEven = m[3] + m[4];
  Lanes farOdd = m[3] - m[4];
  auto triple = [](Lanes x) { return (x << 1) + x; };
  Lanes first = ((triple(m[0]) - even - even) << 1) + farEven;
  Lanes last = ((triple(m[5]) + farOdd) << 1) - odd;
  return {first, farOdd - odd - odd, farEven - even, last};
}

SmallVector<Lanes> Winograd::transformInputs(ArrayRef<Lanes> tile) const {
  return transformSquare(tile, getSpan(), transformInputLine);
}

SmallVector<Lanes> Winograd::transformWeights(ArrayRef<Lanes> taps) const {
  return transformTaps(taps, size);
}

SmallVector<Lanes> Winograd::transformSums(ArrayRef<Lanes> points) const {
  SmallVector<Lanes> sums =
      transformSquare(points, getSpan(), transformSumLine);
  if (size == 2) {
    for (Lanes &sum : sums)
      sum = sum.shiftSigned(getLostBits());
    return sums;
  }
  // Modulo 2^32, multiplying by this divides by 9.
  constexpr int64_t ninth = 0x38E38E39;
  constexpr std::array<int, 4> twos = {3, 2, 1, 1};
  for (auto [i, sum] : llvm::enumerate(sums))
    sum = (sum * ninth).shiftSigned(twos[i / size] + twos[i % size]);
  return sums;
}

bool Winograd::admits(const ContractionShape &shape) const {
  return !shape.isDepthwise && shape.axes.size() == 2 && !shape.varies() &&
         llvm::all_of(shape.axes, [&](const WindowAxis &axis) {
           return axis.window == 3 && axis.stride == 1 && axis.dilation == 1 &&
                  axis.output >= size;
         });
}

int64_t Winograd::countTiles(const ContractionShape &shape,
                             int64_t bandRows) const {
  return llvm::divideCeilSigned(bandRows, size) *
         llvm::divideCeilSigned(shape.axes.back().output, size);
}

static bool weightsFit(const ContractionPlan &plan, ArrayRef<int64_t> counts,
                       int64_t size) {
  const nn::ConstantData &data = plan.weights->data;
  const int64_t gain = size == 2 ? 1 : 16;
  std::array<int64_t, 9> taps{};
  for (int64_t first = 0; first < data.size(); first += std::ssize(taps)) {
    int64_t magnitude = 0;
    for (auto [offset, tap] : llvm::enumerate(taps)) {
      tap = counts[data.getInteger(first + static_cast<int64_t>(offset)) &
                   (std::ssize(counts) - 1)];
      magnitude += std::abs(tap);
    }
    if (gain * magnitude > INT16_MAX &&
        !llvm::all_of(transformTaps<int64_t>(taps, size), llvm::isInt<16>))
      return false;
  }
  return true;
}

std::optional<int64_t> Winograd::findSafeParts(const ContractionPlan &plan,
                                               int64_t largestInput,
                                               int64_t least) const {
  if (largestInput > getLargestInput() ||
      !weightsFit(plan, plan.weights->tabulateCounts(), size))
    return std::nullopt;
  const int64_t limit = (INT32_MAX >> getLostBits()) / largestInput;
  constexpr int64_t mostParts = 16;
  for (int64_t parts = least; parts <= mostParts; ++parts)
    if (llvm::all_of(plan.segments, [&](const Segment &whole) {
          return whole.repeats == 1 &&
                 whole.channels % (parts * plan.getDepth()) == 0 &&
                 findLargestSum(plan, {whole.firstChannel,
                                       whole.channels / parts, 1, parts}) <=
                     limit;
        }))
      return parts;
  return std::nullopt;
}

bool Winograd::keepsFilters(const ContractionPlan &plan,
                            const VectorIsa &isa) const {
  const ContractionShape &shape = plan.shape;
  return shape.groups == 1 && plan.parts == 1 && plan.segments.size() == 1 &&
         countFilterBytes(shape, shape.outputChannels) <= isa.bandBytes;
}

double Winograd::estimateTime(const ContractionPlan &plan,
                              const VectorIsa &isa) const {
  // Each element of a transform, and of the band, as timed with AVX-512.
  const int64_t inputCost = size == 2 ? 8 : 11;
  const int64_t sumCost = size == 2 ? 9 : 16;
  constexpr int64_t weightCost = 13;
  constexpr int64_t fillCost = 9;
  const ContractionShape &shape = plan.shape;
  const int64_t bands =
      llvm::divideCeilSigned(shape.axes.front().output, plan.bandRows);
  const int64_t tiles = countTiles(shape, plan.bandRows);
  const int64_t rows =
      llvm::divideCeilSigned(tiles, plan.tileRows) * plan.tileRows;
  const int64_t inputs = shape.inputChannels;
  const int64_t outputs =
      plan.countRegisters(shape.outputChannels) * plan.tileLanes;
  const int64_t parts = plan.parts * std::ssize(plan.segments);
  const int64_t ofBand =
      (rows * inputs * outputs) +
      (tiles * ((inputCost * inputs) + (sumCost * outputs * parts)));
  const int64_t ofWeights =
      weightCost * inputs * outputs * (keepsFilters(plan, isa) ? 1 : bands);
  const int64_t overlap = 2 * shape.axes.back().output * inputs * bands;
  return static_cast<double>((countPoints() * ((bands * ofBand) + ofWeights)) +
                             (fillCost * overlap));
}
