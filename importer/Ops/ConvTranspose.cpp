//===- ConvTranspose.cpp - Transposed convolution -------------------------===//

#include "importer/Ops/Window.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

namespace {

/// Along one axis, output `window * stride + phase` depends on a few adjacent
/// inputs, with weights that depend only on the phase. So each phase is a set
/// of output channels of one ordinary convolution, and no input is
/// zero-stuffed.
struct Phases {
  int64_t stride;
  /// How many outputs lie between two weights, in units of `dilation`.
  int64_t spread;
  /// These four describe the ordinary convolution.
  int64_t dilation;
  int64_t taps;
  int64_t pad;
  Extent windows;
  /// The part of the interleaved phases that is the output.
  int64_t start;
  Extent size;
};

} // namespace

/// The output has `size` positions, after `cropped` that are dropped.
static Phases placePhases(const Windows &windows, size_t axis, int64_t cropped,
                          const Extent &size) {
  int64_t stride = windows.strides[axis];
  int64_t dilation = windows.dilations[axis];
  int64_t spread = dilation % stride == 0 ? stride : dilation;
  int64_t taps = ((windows.sizes[axis] - 1) * spread / stride) + 1;
  int64_t reach = (taps - 1) * (dilation / spread);
  int64_t first = std::min(cropped / stride, reach);
  int64_t start = cropped - (first * stride);
  return {.stride = stride,
          .spread = spread,
          .dilation = dilation / spread,
          .taps = taps,
          .pad = reach - first,
          .windows = (start + size).ceilDiv(stride),
          .start = start,
          .size = size};
}

static FailureOr<SmallVector<Phases>> readPhases(Node &node) {
  if (failed(node.requireRank(node.getInput(), 3)))
    return failure();
  FailureOr<Shape> sizes =
      readFilterSizes(node, node.requireFixed(node.getInput(1).getShape()));
  if (failed(sizes))
    return failure();
  FailureOr<Windows> windows =
      readWindowAttributes(node, *sizes, node.getInput().getRank() - 2);
  size_t axes = sizes->size();
  Shape extras = node.getInts("output_padding").value_or(Shape(axes, 0));
  Shape wanted = node.getInts("output_shape").value_or(Shape());
  // Some exporters list the batch and the channels too.
  if (wanted.size() == axes + 2)
    wanted.erase(wanted.begin(), wanted.begin() + 2);
  if (failed(windows) ||
      failed(checkWindowList(node, "output_padding", extras, axes, 0)) ||
      (!wanted.empty() &&
       failed(checkWindowList(node, "output_shape", wanted, axes, 1))))
    return failure();

  SmallVector<Phases> phases;
  for (auto [axis, length] :
       llvm::enumerate(node.getInput().getShape().drop_front(2))) {
    int64_t stride = windows->strides[axis];
    const Extent full =
        ((length - 1) * stride) + windows->getSpan(axis) + extras[axis];
    int64_t cropped = 0;
    Extent size = full;
    if (!wanted.empty() || windows->autoPad.starts_with("SAME")) {
      size = wanted.empty() ? length * stride : wanted[axis];
      // An output that is longer than the full one grows at its end.
      int64_t total = node.requireFixed(maximum(full - size, 0));
      cropped =
          windows->autoPad == "SAME_UPPER" ? total / 2 : total - (total / 2);
    } else if (windows->autoPad == "NOTSET") {
      cropped = windows->padsBefore[axis].max();
      size = size - cropped - windows->padsAfter[axis];
    }
    if (length == 0 || size.max() < 1)
      return node.fail("nothing is left of axis {0}", axis + 2);
    phases.push_back(placePhases(*windows, axis, cropped, size));
  }
  return phases;
}

/// Replaces a spatial axis of the filter with two: the phases and their taps.
static Tensor splitWeights(Node &node, Tensor filter, int64_t axis,
                           const Phases &phases) {
  int64_t size = filter.getShape()[axis].max();
  Tensor sources = node.map(
      {node.positions(phases.stride, 0, 2), node.iota(phases.taps)},
      [&](Scalars s) {
        auto integer = [&](int64_t value) { return s[0].getInteger(value); };
        Scalar offset =
            ((integer(phases.taps - 1) - s[1]) * integer(phases.stride)) + s[0];
        Scalar spread = integer(phases.spread);
        return select(offset % spread == 0,
                      minimum(offset / spread, integer(size)), integer(size));
      });
  Tensor padded = node.pad(filter, axis, 0, 1, node.splat(0, filter.type));
  return node.splitAxis(node.take(padded, axis, sources), axis,
                        sources.getShape());
}

/// The ordinary filter, whose output channels are (group, phases..., channel).
static Tensor arrangeFilter(Node &node, int64_t groups,
                            ArrayRef<Phases> phases) {
  Tensor filter = node.getInput(1);
  const Extent depth = filter.getShape()[0].floorDiv(groups);
  Extents shape = {groups * filter.getShape()[1], depth};
  filter = node.splitAxis(filter, 0, {groups, depth});
  Shape order = {0};
  Shape tapAxes;
  for (const Phases &along : phases) {
    int64_t axis = 3 + (2 * std::ssize(tapAxes));
    filter = splitWeights(node, filter, axis, along);
    order.push_back(axis);
    tapAxes.push_back(axis + 1);
    shape[0] = shape[0] * along.stride;
    shape.push_back(along.taps);
  }
  order.append({2, 1});
  order.append(tapAxes);
  return node.reshape(node.transpose(filter, order), shape);
}

/// Takes (batch, windows..., group, phases..., channel) to (batch, outputs...,
/// channels).
static Tensor interleavePhases(Node &node, Tensor x, ArrayRef<Phases> phases) {
  int64_t axes = std::ssize(phases);
  Shape order = {0};
  Extents shape = {x.getShape().front()};
  for (int64_t axis : llvm::seq(axes)) {
    order.append({axis + 1, axes + axis + 2});
    shape.push_back(phases[axis].windows * phases[axis].stride);
  }
  order.append({axes + 1, x.getRank() - 1});
  shape.push_back(x.getShape()[axes + 1] * x.getShape().back());
  x = node.reshape(node.transpose(x, order), shape);
  for (int64_t axis : llvm::seq(axes))
    x = node.slice(x, axis + 1, phases[axis].start, phases[axis].size);
  return x;
}

static LogicalResult convertConvTranspose(Node &node) {
  Tensor x = node.getInput();
  ArrayRef<Extent> input = x.getShape();
  const Shape filter = node.requireFixed(node.getInput(1).getShape());
  int64_t groups = node.getInt("group", 1);
  if (failed(node.requireRank(x, 3)))
    return failure();
  if (filter.size() != input.size() || groups < 1 || filter[0] == 0 ||
      filter[0] != input[1] || filter[0] % groups != 0)
    return node.fail("a filter of shape {0} with group = {1} does not fit an "
                     "input of shape {2}",
                     formatList(filter), groups, formatList(input));
  FailureOr<SmallVector<Phases>> phases = readPhases(node);
  if (failed(phases) || failed(node.requireShape(2, {groups * filter[1]})))
    return failure();

  Extents shape = {input[0]};
  Extents channels = {groups};
  Shape dilations;
  Shape pads;
  Shape weights = {filter[0], filter[1]};
  for (const Phases &along : *phases) {
    shape.push_back(along.windows);
    channels.push_back(along.stride);
    dilations.push_back(along.dilation);
    pads.push_back(along.pad);
    weights.append({along.stride, along.taps});
  }
  channels.push_back(filter[1]);
  if (failed(node.check(checkShape(weights))))
    return failure();
  shape.push_back(multiplyAll(channels));
  if (failed(node.check(checkShape(shape))))
    return failure();

  Tensor bias = node.getInput(2);
  if (bias && filter[1] != 0)
    bias = node.repeat(bias, 0, filter[1],
                       shape.back().floorDiv(bias.getNumElements().max()));
  int64_t last = x.getRank() - 1;
  Value ordinary = arrangeFilter(node, groups, *phases).value;
  x.value = nn::ConvOp::create(
      node, nn::withExtents(x.value, shape), node.moveAxis(x, 1, last).value,
      ordinary, bias.value, Shape(pads.size(), 1), dilations, pads, groups);
  x = interleavePhases(node, node.splitAxis(x, last, channels), *phases);
  return node.setOutput(node.moveAxis(x, last, 1));
}

std::vector<Converter> importer::getConvTransposeConverters() {
  using namespace operands;
  return {
      {"ConvTranspose", 1, {real, real, maybe(real)}, convertConvTranspose}};
}
