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
static int64_t placeWindows(Windows &windows, size_t axis, int64_t length,
                            bool roundsUp) {
  StringRef autoPad = windows.autoPad;
  int64_t stride = windows.strides[axis];
  int64_t span = windows.getSpan(axis);
  int64_t &before = windows.padsBefore[axis];
  int64_t &after = windows.padsAfter[axis];
  if (autoPad.starts_with("SAME")) {
    int64_t count = llvm::divideCeilSigned(length, stride);
    int64_t total =
        std::max<int64_t>(((count - 1) * stride) + span - length, 0);
    before = autoPad == "SAME_UPPER" ? total / 2 : total - (total / 2);
    after = total - before;
    return count;
  }
  if (autoPad == "VALID")
    before = after = 0;
  int64_t slack = before + length + after - span;
  if (!roundsUp)
    return llvm::divideFloorSigned(slack, stride) + 1;
  // A last window that would start in the padding is dropped.
  int64_t last = llvm::divideCeilSigned(slack, stride);
  return last * stride >= before + length ? last : last + 1;
}

FailureOr<Windows> importer::readWindowAttributes(Node &node,
                                                  ArrayRef<int64_t> sizes) {
  if (failed(node.requireRank(node.getInput(), 3)))
    return failure();
  size_t axes = node.getInput().getRank() - 2;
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

  windows.padsBefore.assign(ArrayRef(pads).take_front(axes));
  windows.padsAfter.assign(ArrayRef(pads).take_back(axes));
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

static FailureOr<Windows> readWindows(Node &node, ArrayRef<int64_t> sizes,
                                      bool roundsUp) {
  FailureOr<Windows> windows = readWindowAttributes(node, sizes);
  if (failed(windows))
    return failure();
  for (auto [axis, length] :
       llvm::enumerate(node.getInput().getShape().drop_front(2))) {
    int64_t count = placeWindows(*windows, axis, length, roundsUp);
    if (length == 0 ? count != 0 : count < 1)
      return node.fail("a window of {0} does not fit axis {1}, of size {2}",
                       windows->getSpan(axis), axis + 2, length);
    windows->counts.push_back(count);
  }
  return windows;
}

/// Runs an op on `x` with its channels last, and moves them back.
static Tensor withChannelsLast(Node &node, Tensor x, const Windows &windows,
                               int64_t channels,
                               function_ref<Value(Type, Value)> create) {
  int64_t last = x.getRank() - 1;
  Shape shape = {x.getShape().front()};
  shape.append(windows.counts);
  shape.push_back(channels);
  Value result = create(nn::getTensorType(x.value).clone(shape),
                        node.moveAxis(x, 1, last).value);
  return node.moveAxis({result, x.type}, last, 1);
}

/// A sum of products over the gathered windows, since nn.conv takes only
/// floats.
static Tensor convolveIntegers(Node &node, Tensor x, Tensor weights,
                               const Windows &windows, int64_t groups) {
  int64_t filters = weights.getShape()[0];
  int64_t channels = weights.getShape()[1];
  // Both become (batch, group, filter, channel, window, tap, window, tap...).
  Shape spread = {1, groups, filters / groups, channels};
  Shape summed = {3};
  Shape result = {x.getShape()[0], filters};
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
  ArrayRef<int64_t> input = x.getShape();
  ArrayRef<int64_t> filter = weights.getShape();
  int64_t groups = node.getInt("group", 1);
  if (failed(node.requireRank(node.getInput(), 3)))
    return failure();
  if (filter.size() != input.size() || groups < 1 || filter[1] == 0 ||
      input[1] % groups != 0 || input[1] / groups != filter[1] ||
      filter[0] % groups != 0)
    return node.fail("a filter of shape {0} with group = {1} does not fit an "
                     "input of shape {2}",
                     formatList(filter), groups, formatList(input));
  if (bias && bias.getShape() != filter.take_front())
    return node.fail("the bias has shape {0}, but must have shape [{1}]",
                     formatList(bias.getShape()), filter[0]);
  FailureOr<Shape> sizes = readFilterSizes(node, filter);
  if (failed(sizes))
    return failure();

  FailureOr<Windows> windows = readWindows(node, *sizes, /*roundsUp=*/false);
  if (failed(windows))
    return failure();
  if (!isFloat(x.type)) {
    Tensor sums = convolveIntegers(node, x, weights, *windows, groups);
    return bias ? node.add(sums, node.alongAxis(bias, 1, x.getRank())) : sums;
  }
  return withChannelsLast(
      node, x, *windows, filter[0], [&](Type type, Value moved) {
        return nn::ConvOp::create(node, type, moved, weights.value, bias.value,
                                  windows->strides, windows->dilations,
                                  windows->padsBefore, groups);
      });
}

static LogicalResult convertConv(Node &node) {
  FailureOr<Tensor> y =
      convolve(node, node.getInput(0), node.getInput(1), node.getInput(2));
  return failed(y) ? failure() : node.setOutput(*y);
}

static FailureOr<Windows> readPoolWindows(Node &node) {
  return readWindows(node, node.getInts("kernel_shape").value_or(Shape()),
                     node.getFlag("ceil_mode"));
}

static Tensor createPool(Node &node, Tensor input, const Windows &windows,
                         nn::Combiner combiner) {
  return withChannelsLast(
      node, input, windows, input.getShape()[1], [&](Type type, Value x) {
        return nn::PoolOp::create(
            node, type, x, adaptCombiner(combiner, input.type), windows.sizes,
            windows.strides, windows.dilations, windows.padsBefore);
      });
}

static LogicalResult convertMaxPool(Node &node) {
  // It orders only the indices.
  node.ignore({"storage_order"});
  FailureOr<Windows> windows = readPoolWindows(node);
  if (failed(windows))
    return failure();
  return node.setOutput(
      createPool(node, node.getInput(), *windows, nn::Combiner::Max));
}

/// For each window of an axis, 1 over the number of its taps that lie in
/// [0, `end`), where the first window starts at `origin`.
static Tensor createReciprocalCounts(Node &node, const Windows &windows,
                                     size_t axis, int64_t origin, int64_t end) {
  return node.map(node.iota(windows.counts[axis]), [&](Scalars window) {
    auto integer = [&](int64_t value) { return window[0].getInteger(value); };
    Scalar start =
        (window[0] * integer(windows.strides[axis])) + integer(origin);
    Scalar dilation = integer(windows.dilations[axis]);
    auto countTapsBefore = [&](int64_t position) {
      Scalar distance = maximum(integer(position) - start, 0);
      return minimum((distance + dilation - 1) / dilation,
                     integer(windows.sizes[axis]));
    };
    Scalar count = countTapsBefore(end) - countTapsBefore(0);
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
    int64_t before = windows->padsBefore[axis];
    int64_t origin = countsPads ? 0 : -before;
    int64_t end = length + (countsPads ? before + windows->padsAfter[axis] : 0);
    int64_t reach = ((windows->counts[axis] - 1) * windows->strides[axis]) +
                    windows->getSpan(axis);
    if (origin == 0 && reach <= end)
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
      {"MaxPool", 1, {number}, convertMaxPool, "no output of indices"},
  };
}
