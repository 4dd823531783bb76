//===- Window.cpp - Convolution and pooling -------------------------------===//

#include "importer/Ops/Window.h"
#include "importer/Ops/Formulas.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

/// Keeps products of window sizes, strides and dilations within 64 bits.
static constexpr int64_t maxWindowValue = int64_t{1} << 24;

LogicalResult importer::checkWindowList(Node &node, StringRef name,
                                        ArrayRef<int64_t> values, size_t count,
                                        int64_t least) {
  if (values.size() == count && llvm::all_of(values, [&](int64_t value) {
        return value >= least && value <= maxWindowValue;
      }))
    return success();
  return node.fail("'{0}' is {1}, but must be {2} numbers from {3} to {4}",
                   name, formatList(values), count, least, maxWindowValue);
}

/// Counts the windows along an axis, and sets the pads that `autoPad` implies.
static Extent placeWindows(Windows &windows, size_t axis, const Extent &length,
                           bool roundsUp) {
  StringRef autoPad = windows.autoPad;
  int64_t stride = windows.strides[axis];
  int64_t span = windows.getSpan(axis);
  Extent &before = windows.padsBefore[axis];
  Extent &after = windows.padsAfter[axis];
  if (autoPad.starts_with("SAME")) {
    Extent count = length.ceilDiv(stride);
    const Extent total = maximum(((count - 1) * stride) + span - length, 0);
    before = autoPad == "SAME_UPPER" ? total.floorDiv(2) : total.ceilDiv(2);
    after = total - before;
    return count;
  }
  if (autoPad == "VALID")
    before = after = 0;
  const Extent slack = before + length + after - span;
  if (!roundsUp)
    return slack.floorDiv(stride) + 1;
  // A last window that would start in the padding is dropped.
  const Extent last = slack.ceilDiv(stride);
  return maximum(last, minimum(last + 1, (before + length).ceilDiv(stride)));
}

FailureOr<Windows> importer::readWindowAttributes(Node &node,
                                                  ArrayRef<int64_t> sizes,
                                                  size_t axes) {
  Windows windows;
  windows.sizes.assign(sizes);
  windows.strides = node.getInts("strides").value_or(Shape(axes, 1));
  windows.dilations = node.getInts("dilations").value_or(Shape(axes, 1));
  Shape pads = node.getInts("pads").value_or(Shape(2 * axes, 0));
  windows.autoPad = node.getChoice(
      "auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  if (failed(checkWindowList(node, "kernel_shape", sizes, axes, 1)) ||
      failed(checkWindowList(node, "strides", windows.strides, axes, 1)) ||
      failed(checkWindowList(node, "dilations", windows.dilations, axes, 1)) ||
      failed(checkWindowList(node, "pads", pads, 2 * axes, 0)) ||
      failed(node.check(checkShape(sizes))))
    return failure();

  windows.padsBefore = ArrayRef(pads).take_front(axes);
  windows.padsAfter = ArrayRef(pads).take_back(axes);
  return windows;
}

FailureOr<Shape> importer::readFilterSizes(Node &node,
                                           ArrayRef<int64_t> filter) {
  Shape sizes(filter.drop_front(2));
  if (node.getInts("kernel_shape").value_or(sizes) != sizes)
    return node.fail("'kernel_shape' differs from the filter's shape {0}",
                     formatList(filter));
  return sizes;
}

FailureOr<Windows> importer::readWindows(Node &node, ArrayRef<int64_t> sizes,
                                         ArrayRef<Extent> lengths,
                                         bool roundsUp) {
  FailureOr<Windows> windows =
      readWindowAttributes(node, sizes, lengths.size());
  if (failed(windows))
    return failure();
  for (auto [axis, length] : llvm::enumerate(lengths)) {
    const Extent count = placeWindows(*windows, axis, length, roundsUp);
    if (length == 0 ? count != 0 : count.max() < 1)
      return node.fail("a window of {0} does not fit axis {1}, of size {2}",
                       windows->getSpan(axis), axis + 2, length);
    if (!count.isFixed())
      node.requireAtLeast(count, 1);
    windows->counts.push_back(count);
  }
  return windows;
}

/// Runs an op on `x` with its channels last, and moves them back. A pad that
/// varies is made of `border`, and `create` is given the others.
static Tensor
withChannelsLast(Node &node, Tensor x, const Windows &windows,
                 const Extent &channels, double border,
                 function_ref<Value(Type, Value, ArrayRef<int64_t>)> create) {
  int64_t last = x.getRank() - 1;
  Extents shape = {x.getShape().front()};
  shape.append(windows.counts);
  shape.push_back(channels);
  x = node.moveAxis(x, 1, last);
  Shape pads;
  for (const Extent &pad : windows.padsBefore) {
    pads.push_back(pad.isFixed() ? pad.max() : 0);
    if (!pad.isFixed())
      x = node.pad(x, std::ssize(pads), pad, 0,
                   node.castTo(node.splat(border, DataType::Float32), x.type));
  }
  Value result = create(nn::withExtents(x.value, shape), x.value, pads);
  return node.moveAxis({result, x.type}, last, 1);
}

/// A sum of products over the gathered windows, since nn.conv takes only
/// floats.
static Tensor convolveIntegers(Node &node, Tensor x, Tensor weights,
                               const Windows &windows, int64_t groups) {
  int64_t filters = weights.getShape()[0].max();
  int64_t channels = weights.getShape()[1].max();
  // Both become (batch, group, filter, channel, window, tap, window, tap...).
  Extents spread = {1, groups, filters / groups, channels};
  Shape summed = {3};
  Extents result = {x.getShape()[0], filters};
  x = node.splitAxis(x, 1, {groups, 1, channels});
  for (size_t i = 0; i < windows.sizes.size(); ++i) {
    int64_t axis = std::ssize(spread);
    Tensor positions = node.map(
        {node.positions(windows.counts[i], 0, 2), node.iota(windows.sizes[i])},
        [&](Scalars s) {
          return (s[0] * s[0].getInteger(windows.strides[i])) +
                 (s[1] * s[1].getInteger(windows.dilations[i]));
        });
    x = node.pad(x, axis, windows.padsBefore[i], windows.padsAfter[i],
                 node.splat(0, x.type));
    x = node.splitAxis(node.take(x, axis, positions), axis,
                       positions.getShape());
    spread.append({1, windows.sizes[i]});
    summed.push_back(axis + 1);
    result.push_back(windows.counts[i]);
  }
  Tensor products = node.multiply(x, node.reshape(weights, spread));
  return node.reshape(node.reduce(products, nn::Combiner::Sum, summed), result);
}

FailureOr<Tensor> importer::convolve(Node &node, Tensor x, Tensor weights,
                                     Tensor bias) {
  ArrayRef<Extent> input = x.getShape();
  const Shape filter = node.requireFixed(weights.getShape());
  int64_t groups = node.getInt("group", 1);
  if (failed(node.requireRank(node.getInput(), 3)))
    return failure();
  if (filter.size() != input.size() || groups < 1 || filter[1] == 0 ||
      input[1] != Extent(filter[1]) * groups || filter[0] % groups != 0)
    return node.fail("a filter of shape {0} with group = {1} does not fit an "
                     "input of shape {2}",
                     formatList(filter), groups, formatList(input));
  if (bias && bias.getShape() != ArrayRef<Extent>(filter[0]))
    return node.fail("the bias has shape {0}, but must have shape [{1}]",
                     formatList(bias.getShape()), filter[0]);
  FailureOr<Shape> sizes = readFilterSizes(node, filter);
  if (failed(sizes))
    return failure();

  FailureOr<Windows> windows = readWindows(node, *sizes, input.drop_front(2));
  if (failed(windows))
    return failure();
  if (!isFloat(x.type)) {
    Tensor sums = convolveIntegers(node, x, weights, *windows, groups);
    return bias ? node.add(sums, node.alongAxis(bias, 1, x.getRank())) : sums;
  }
  return withChannelsLast(node, x, *windows, filter[0], 0,
                          [&](Type type, Value moved, ArrayRef<int64_t> pads) {
                            return nn::ConvOp::create(
                                node, type, moved, weights.value, bias.value,
                                windows->strides, windows->dilations, pads,
                                groups);
                          });
}

static LogicalResult convertConv(Node &node) {
  FailureOr<Tensor> y =
      convolve(node, node.getInput(0), node.getInput(1), node.getInput(2));
  return failed(y) ? failure() : node.setOutput(*y);
}

static FailureOr<Windows> readPoolWindows(Node &node) {
  if (failed(node.requireRank(node.getInput(), 3)))
    return failure();
  return readWindows(node, node.getInts("kernel_shape").value_or(Shape()),
                     node.getInput().getShape().drop_front(2),
                     node.getFlag("ceil_mode"));
}

static Tensor createPool(Node &node, Tensor input, const Windows &windows,
                         nn::Combiner combiner) {
  return withChannelsLast(
      node, input, windows, input.getShape()[1],
      combiner == nn::Combiner::Max ? -HUGE_VAL : 0,
      [&](Type type, Value x, ArrayRef<int64_t> pads) {
        return nn::PoolOp::create(
            node, type, x, adaptCombiner(combiner, input.type), windows.sizes,
            windows.strides, windows.dilations, pads);
      });
}

static LogicalResult convertMaxPool(Node &node) {
  const bool isColumnMajor = node.getFlag("storage_order");
  FailureOr<Windows> windows = readPoolWindows(node);
  if (failed(windows))
    return failure();
  if (node.isOutputUsed(1)) {
    node.beginOutput(1);
    (void)node.setOutput(findMaxima(node, *windows, isColumnMajor), 1);
    node.beginOutput(0);
  }
  return node.setOutput(
      createPool(node, node.getInput(), *windows, nn::Combiner::Max));
}

/// For each window of an axis, 1 over the number of its taps that lie in
/// [0, `end`), where the first window starts at `origin`.
static Tensor createReciprocalCounts(Node &node, const Windows &windows,
                                     size_t axis, const Extent &origin,
                                     const Extent &end) {
  return node.map(
      {node.iota(windows.counts[axis]), node.sizes(origin), node.sizes(end)},
      [&](Scalars s) {
        auto integer = [&](int64_t value) { return s[0].getInteger(value); };
        Scalar start = (s[0] * integer(windows.strides[axis])) + s[1];
        Scalar dilation = integer(windows.dilations[axis]);
        auto countTapsBefore = [&](Scalar position) {
          Scalar distance = maximum(position - start, 0);
          return minimum((distance + dilation - 1) / dilation,
                         integer(windows.sizes[axis]));
        };
        Scalar count = countTapsBefore(s[2]) - countTapsBefore(integer(0));
        bool isDouble = node.getInput().type == DataType::Float64;
        return 1 / maximum(count, 1).castTo(isDouble ? DataType::Float64
                                                     : DataType::Float32);
      });
}

static LogicalResult convertAveragePool(Node &node) {
  bool countsPads = node.getFlag("count_include_pad");
  FailureOr<Windows> windows = readPoolWindows(node);
  if (failed(windows))
    return failure();
  Tensor sums = createPool(node, node.getInput(), *windows, nn::Combiner::Sum);

  SmallVector<Tensor> factors = {sums};
  double commonTaps = 1;
  for (auto [axis, length] :
       llvm::enumerate(node.getInput().getShape().drop_front(2))) {
    const Extent before = windows->padsBefore[axis];
    const Extent origin = countsPads ? 0 : 0 - before;
    const Extent end =
        length + (countsPads ? before + windows->padsAfter[axis] : 0);
    const Extent reach =
        ((windows->counts[axis] - 1) * windows->strides[axis]) +
        windows->getSpan(axis);
    if (origin == 0 && (end - reach).min() >= 0)
      commonTaps *= static_cast<double>(windows->sizes[axis]);
    else
      factors.push_back(node.alongAxis(
          createReciprocalCounts(node, *windows, axis, origin, end),
          static_cast<int64_t>(axis) + 2, sums.getRank()));
  }
  if (factors.size() == 1)
    return node.setOutput(node.scale(sums, 1 / commonTaps));
  factors[1] = node.scale(factors[1], 1 / commonTaps);
  return node.setMapOutput(factors, [](Scalars s) {
    return std::accumulate(s.begin() + 1, s.end(), s[0], std::multiplies());
  });
}

static LogicalResult convertLpPool(Node &node) {
  auto p = static_cast<double>(node.getInt("p", 2));
  if (p < 1)
    return node.fail("attribute 'p' must be positive");
  FailureOr<Windows> windows = readPoolWindows(node);
  if (failed(windows))
    return failure();
  Tensor powers =
      node.map(node.getInput(), [&](Scalars s) { return power(abs(s[0]), p); });
  return node.setMapOutput(
      createPool(node, powers, *windows, nn::Combiner::Sum),
      [&](Scalars s) { return power(s[0], 1 / p); });
}

std::vector<Converter> importer::getWindowConverters() {
  using namespace operands;
  return {
      {"AveragePool", 7, {real}, convertAveragePool},
      {"Conv", 1, {real, real, maybe(real)}, convertConv},
      {"LpPool", 2, {real}, convertLpPool},
      {"MaxPool", 1, {number}, convertMaxPool},
  };
}
