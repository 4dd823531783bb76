//===- Warp.cpp - Ops that read a picture between its pixels --------------===//

#include "importer/Ops/Formulas.h"
#include "importer/Ops/Window.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

namespace {
enum class Border : uint8_t { Zeros, Edge, Mirror };

/// How an axis is read at a real coordinate, in which pixels lie at whole
/// numbers.
struct Sampler {
  /// 1 for the nearest pixel, 2 for a line, and 4 for a cubic.
  int64_t taps = 2;
  Border border = Border::Zeros;
  /// Whether a mirror stands on the last pixel, and not half a pixel beyond.
  bool alignsCorners = false;

  Scalar findPixel(Scalar coordinate, Scalar tap) const;
  Scalar weigh(Scalar coordinate, Scalar tap) const;
  Scalar bringInside(Scalar coordinate, Scalar length) const;
};
} // namespace

Scalar Sampler::findPixel(Scalar coordinate, Scalar tap) const {
  if (taps == 1)
    return roundToEven(coordinate);
  return floor(coordinate) + tap.castTo(DataType::Float32) -
         (taps == 4 ? 1 : 0);
}

Scalar Sampler::weigh(Scalar coordinate, Scalar tap) const {
  Scalar d = abs(findPixel(coordinate, tap) - coordinate);
  if (taps < 4)
    return taps == 1 ? d.adopt(1) : 1 - d;
  constexpr double a = -0.75;
  return select(d < 1, ((((a + 2) * d) - (a + 3)) * d * d) + 1,
                a * (((((d - 5) * d) + 8) * d) - 4));
}

Scalar Sampler::bringInside(Scalar coordinate, Scalar length) const {
  if (border == Border::Mirror) {
    const double low = alignsCorners ? 0 : -0.5;
    Scalar span = maximum(length - (alignsCorners ? 1 : 0), 1);
    coordinate = low + span - abs((abs(coordinate - low) % (span * 2)) - span);
  }
  return minimum(maximum(coordinate, 0), length - 1);
}

static Tensor appendAxes(Node &node, Tensor x, int64_t rank) {
  Extents shape(x.getShape());
  shape.resize(rank, 1);
  return node.reshape(x, shape);
}

/// The terms whose sum is `x`, of shape (N, C, spatial axes...), at each point.
/// Each coordinate broadcasts to (N, 1, points...), and the result has an axis
/// of taps for each after those. `start`, if given, is added to every offset.
static Tensor listTerms(Node &node, Tensor x, ArrayRef<Extent> lengths,
                        ArrayRef<Tensor> coordinates, const Sampler &sampler,
                        Tensor start = {}) {
  const int64_t points = coordinates.front().getRank();
  const int64_t rank = points + std::ssize(coordinates);
  SmallVector<Tensor> offsets;
  SmallVector<Tensor> factors;
  if (start)
    offsets.push_back(appendAxes(node, start, rank));
  for (const int64_t axis : llvm::seq(std::ssize(lengths))) {
    const std::array operands = {
        appendAxes(node, coordinates[axis], rank),
        node.positions(sampler.taps, points + axis, rank),
        node.castTo(node.sizes(lengths[axis]), DataType::Float32),
        node.sizes(multiplyAll(lengths.drop_front(axis + 1)))};
    offsets.push_back(node.map(operands, [&](Scalars s) {
      return sampler.bringInside(sampler.findPixel(s[0], s[1]), s[2])
                 .castTo(DataType::Int32) *
             s[3].castTo(DataType::Int32);
    }));
    factors.push_back(node.mapUnrounded(operands, [&](Scalars s) {
      Scalar weight = sampler.weigh(s[0], s[1]);
      Scalar pixel = sampler.findPixel(s[0], s[1]);
      return sampler.border == Border::Zeros
                 ? select((pixel < 0) | (pixel >= s[2]), 0, weight)
                 : weight;
    }));
  }
  auto combine = [&](ArrayRef<Tensor> operands, auto join) {
    return node.map(operands, [&](Scalars s) {
      return std::accumulate(s.begin() + 1, s.end(), s[0], join);
    });
  };
  Tensor flat = node.reshape(x, {x.getShape()[0], x.getShape()[1],
                                 multiplyAll(x.getShape().drop_front(2))});
  factors.insert(factors.begin(), node.gather(appendAxes(node, flat, rank), 2,
                                              combine(offsets, std::plus())));
  return combine(factors, std::multiplies());
}

/// Combines the last `count` axes, and drops them.
static Tensor reduceLast(Node &node, Tensor x, int64_t count,
                         nn::Combiner combiner = nn::Combiner::Sum) {
  const Shape axes =
      llvm::to_vector(llvm::seq(x.getRank() - count, x.getRank()));
  return node.squeeze(node.reduce(x, combiner, axes), axes);
}

static LogicalResult convertGridSample(Node &node) {
  Tensor x = node.getInput(0);
  Tensor grid = node.getInput(1);
  const StringRef mode = node.getChoice(
      "mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  const StringRef padding =
      node.getChoice("padding_mode", {"zeros", "border", "reflection"});
  Sampler sampler{.alignsCorners = node.getFlag("align_corners")};
  if (!mode.ends_with("linear"))
    sampler.taps = mode == "nearest" ? 1 : 4;
  if (padding != "zeros")
    sampler.border = padding == "border" ? Border::Edge : Border::Mirror;
  const int64_t axes = x.getRank() - 2;
  if (axes < 1 || grid.getRank() != x.getRank() ||
      grid.getShape().back() != axes || grid.getShape()[0] != x.getShape()[0])
    return node.fail("a grid of shape {0} does not fit an input of shape {1}",
                     formatList(grid.getShape()), formatList(x.getShape()));

  ArrayRef<Extent> lengths = x.getShape().drop_front(2);
  grid = node.moveAxis(grid, axes + 1, 1);
  SmallVector<Tensor> coordinates;
  for (const int64_t axis : llvm::seq(axes))
    coordinates.push_back(node.map(
        {node.slice(grid, 1, axes - 1 - axis, 1), node.sizes(lengths[axis])},
        [&](Scalars s) {
          Scalar length = s[1].castTo(DataType::Float32);
          Scalar at = sampler.alignsCorners ? (s[0] + 1) / 2 * (length - 1)
                                            : (((s[0] + 1) * length) - 1) / 2;
          // A cubic's taps are each brought inside, as in PyTorch.
          return sampler.border == Border::Zeros || sampler.taps == 4
                     ? at
                     : sampler.bringInside(at, length);
        }));
  return node.setOutput(reduceLast(
      node, listTerms(node, x, lengths, coordinates, sampler), axes));
}

static LogicalResult convertAffineGrid(Node &node) {
  const bool alignsCorners = node.getFlag("align_corners");
  Tensor theta = node.getInput();
  const std::optional<Extents> size = node.getLengths(1);
  if (!size || failed(node.check(checkShape(*size))))
    return failure();
  const int64_t axes = std::ssize(*size) - 2;
  if (axes < 1)
    return node.fail("its size {0} has no spatial axis", formatList(*size));
  if (failed(node.requireShape(0, {size->front(), axes, axes + 1})))
    return failure();
  Extents columnShape(axes + 2, 1);
  columnShape.front() = size->front();
  columnShape.back() = axes;
  auto getColumn = [&](int64_t column) {
    return node.reshape(node.slice(theta, 2, column, 1), columnShape);
  };
  SmallVector<Tensor> operands = {getColumn(axes)};
  for (const int64_t axis : llvm::seq(axes)) {
    const Extent length = (*size)[axis + 2];
    operands.push_back(getColumn(axes - 1 - axis));
    operands.push_back(node.map(
        {node.positions(length, axis + 1, axes + 2), node.sizes(length)},
        [&](Scalars s) {
          Scalar twice = (s[0] * 2) + 1 - s[1];
          Scalar span = alignsCorners ? maximum(s[1] - 1, 1) : s[1];
          return twice.castTo(DataType::Float32) /
                 span.castTo(DataType::Float32);
        }));
  }
  return node.setOutput(node.mapUnrounded(operands, [](Scalars s) {
    Scalar sum = s[0];
    for (size_t next = 1; next < s.size(); next += 2)
      sum = sum + (s[next] * s[next + 1]);
    return sum;
  }));
}

namespace {
/// A region's cells along one axis. Each tensor is (1, 1, regions, 1...).
struct Cells {
  Tensor start;
  Tensor size;
  /// Of samples in each.
  Tensor count;
};
} // namespace

static LogicalResult convertRoiAlign(Node &node) {
  // (1, channels, regions, rows, columns, samples in a row, and in a column)
  constexpr int64_t rank = 7;
  const bool averages = node.getChoice("mode", {"avg", "max"}) == "avg";
  const bool isCentered =
      node.getOpset() >= 16 &&
      node.getChoice("coordinate_transformation_mode",
                     {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const Shape cells = {node.getInt("output_height", 1),
                       node.getInt("output_width", 1)};
  const int64_t ratio = node.getInt("sampling_ratio", 0);
  const double scale = node.getFloat("spatial_scale", 1);
  Tensor x = node.getInput(0);
  Tensor regions = node.getInput(1);
  if (x.getRank() != 4 || regions.getRank() != 2 ||
      regions.getShape()[1] != 4 || node.getInput(2).getRank() != 1)
    return node.fail("it takes pictures, four numbers for each region, and a "
                     "list of indices");
  if (failed(checkWindowList(node, "output size", cells, 2, 1)) ||
      failed(checkWindowList(node, "sampling_ratio", ratio, 1, 0)))
    return failure();
  ArrayRef<Extent> lengths = x.getShape().drop_front(2);

  auto divide = [&](int64_t axis) {
    auto getEdge = [&](int64_t column) {
      return node.alongAxis(node.slice(regions, 1, column, 1), 2, rank);
    };
    Tensor low = getEdge(1 - axis);
    Tensor size = node.mapUnrounded({low, getEdge(3 - axis)}, [&](Scalars s) {
      Scalar whole = (s[1] * scale) - (s[0] * scale);
      return (isCentered ? whole : maximum(whole, 1)) /
             static_cast<double>(cells[axis]);
    });
    return Cells{low, size,
                 ratio > 0
                     ? node.splat(static_cast<double>(ratio), DataType::Int64)
                     : node.map(size, [](Scalars s) {
                         return maximum(ceil(s[0]).castTo(DataType::Int64), 0);
                       })};
  };
  Extents samples(2, ratio);
  for (const int64_t axis : llvm::seq<int64_t>(ratio > 0 ? 0 : 2)) {
    Tensor most =
        node.map(node.reduce(divide(axis).count, nn::Combiner::Max, 2),
                 [](Scalars s) { return maximum(s[0], 0); });
    // A region may be twice as large as the picture.
    FailureOr<Extent> found =
        node.findLength(most, (lengths[axis] * 2).ceilDiv(cells[axis]).max(),
                        {}, ":samples:" + Twine(axis));
    if (failed(found))
      return failure();
    samples[axis] = *found;
  }

  SmallVector<Tensor> coordinates;
  SmallVector<Tensor> operands(1);
  for (const int64_t axis : llvm::seq<int64_t>(2)) {
    const Cells own = divide(axis);
    Tensor sample = node.positions(samples[axis], 5 + axis, rank);
    Tensor at = node.mapUnrounded(
        {own.start, own.size, own.count,
         node.positions(cells[axis], 3 + axis, rank), sample},
        [&](Scalars s) {
          auto real = [](Scalar count) {
            return count.castTo(DataType::Float32);
          };
          return (s[0] * scale) - (isCentered ? 0.5 : 0) + (real(s[3]) * s[1]) +
                 ((real(s[4]) + 0.5) * s[1] / real(maximum(s[2], 1)));
        });
    coordinates.push_back(
        node.map({at, node.sizes(lengths[axis] - 1)}, [](Scalars s) {
          return minimum(maximum(s[0], 0), s[1].castTo(DataType::Float32));
        }));
    Tensor isInside = node.map({at, node.sizes(lengths[axis])}, [](Scalars s) {
      return (s[0] >= -1) & (s[0] <= s[1].castTo(DataType::Float32));
    });
    for (Tensor operand : {isInside, sample, own.count})
      operands.push_back(
          appendAxes(node, node.raiseRank(operand, rank), rank + 2));
  }
  Tensor start = node.map(
      {node.alongAxis(node.getInput(2), 2, rank),
       node.sizes(multiplyAll(lengths))},
      [](Scalars s) {
        return (s[0].castTo(DataType::Int64) * s[1]).castTo(DataType::Int32);
      });
  Tensor planes = node.raiseRank(node.moveAxis(x, 1, 0), 5);
  operands.front() = listTerms(node, planes, lengths, coordinates,
                               {.border = Border::Edge}, start);
  Tensor terms = node.map(operands, [&](Scalars s) {
    Scalar term = select(s[1] & s[4], s[0], 0);
    if (averages)
      term = term / maximum(s[3] * s[6], 1).castTo(DataType::Float32);
    return select((s[2] < s[3]) & (s[5] < s[6]), term,
                  averages ? 0 : -HUGE_VAL);
  });
  Tensor pooled = reduceLast(node, terms, 4,
                             averages ? nn::Combiner::Sum : nn::Combiner::Max);
  // A region with no samples gives 0.
  if (!averages)
    pooled = node.map(
        pooled, [](Scalars s) { return select(s[0] == -HUGE_VAL, 0, s[0]); });
  return node.setOutput(node.moveAxis(node.squeeze(pooled, 0), 1, 0));
}

/// Samples every tap of every window, and then takes a pointwise convolution.
static LogicalResult convertDeformConv(Node &node) {
  Tensor x = node.getInput(0);
  Tensor weights = node.getInput(1);
  const Shape filter = node.requireFixed(weights.getShape());
  const int64_t groups = node.getInt("group", 1);
  const int64_t fields = node.getInt("offset_group", 1);
  if (failed(node.requireRank(x, 3)))
    return failure();
  const Extent batch = x.getShape()[0];
  const int64_t channels = node.requireFixed(x.getShape()[1]);
  if (std::ssize(filter) != x.getRank() || std::min(groups, fields) < 1 ||
      channels == 0 || channels % fields != 0 || channels % groups != 0 ||
      channels / groups != filter[1] || filter[0] % groups != 0)
    return node.fail("a filter of shape {0} and its groups do not fit an input "
                     "of shape {1}",
                     formatList(filter), formatList(x.getShape()));
  ArrayRef<Extent> lengths = x.getShape().drop_front(2);
  FailureOr<Shape> sizes = readFilterSizes(node, filter);
  if (failed(sizes))
    return failure();
  FailureOr<Windows> windows = readWindows(node, *sizes, lengths);
  if (failed(windows))
    return failure();
  const int64_t axes = std::ssize(lengths);
  const int64_t taps = llvm::product_of(*sizes);
  auto withWindows = [&](Extents shape) {
    shape.append(windows->counts);
    return shape;
  };
  if (failed(
          node.requireShape(2, withWindows({batch, fields * taps * axes}))) ||
      failed(node.requireShape(3, Extent(filter[0]))) ||
      failed(node.requireShape(4, withWindows({batch, fields * taps}))))
    return failure();

  const Extents points = withWindows({batch * fields, 1, taps});
  Tensor shifts = node.reshape(node.getInput(2),
                               withWindows({batch * fields, 1, taps, axes}));
  SmallVector<Tensor> coordinates;
  for (const int64_t axis : llvm::seq(axes)) {
    Tensor usual = node.reshape(
        node.broadcast(locateTaps(node, *windows, axis), withWindows(*sizes)),
        withWindows({taps}));
    coordinates.push_back(node.map(
        {node.squeeze(node.slice(shifts, 3, axis, 1), 3), usual},
        [](Scalars s) { return s[0] + s[1].castTo(DataType::Float32); }));
  }
  Extents planes = {batch * fields, channels / fields};
  llvm::append_range(planes, lengths);
  Tensor samples = reduceLast(
      node, listTerms(node, node.reshape(x, planes), lengths, coordinates, {}),
      axes);
  if (Tensor mask = node.getInput(4))
    samples = node.multiply(samples, node.reshape(mask, points));
  samples = node.moveAxis(
      node.reshape(samples, withWindows({batch, channels * taps})), 1,
      axes + 1);
  Extents result(samples.getShape());
  result.back() = filter[0];
  Value sums = nn::ConvOp::create(
      node, nn::withExtents(samples.value, result), samples.value,
      appendAxes(node, node.flatten(weights, 1), axes + 2).value,
      node.getInput(3).value, Shape(axes, 1), Shape(axes, 1), Shape(axes, 0),
      groups);
  return node.setOutput(node.moveAxis({sums, x.type}, axes + 1, 1));
}

std::vector<Converter> importer::getWarpConverters() {
  using namespace operands;
  return {
      {"AffineGrid", 20, {real, indices}, convertAffineGrid, "constant size"},
      {"DeformConv",
       19,
       {real, real, real, maybe(real), maybe(real)},
       convertDeformConv},
      {"GridSample", 16, {real, real}, convertGridSample},
      {"RoiAlign",
       10,
       {real, real, indices},
       convertRoiAlign,
       "with no sampling_ratio, regions of up to twice the picture's size"},
  };
}
