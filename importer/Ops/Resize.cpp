//===- Resize.cpp - Resize and Upsample, one axis at a time ---------------===//

#include "importer/Convert/Node.h"
#include "importer/Ops/Interpolation.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using ResizedAxes = SmallVector<ResizedAxis>;

/// Bounds the tables of sources and weights, and keeps positions exact in f32.
static constexpr int64_t maxLength = int64_t{1} << 22;
/// More taps than this are summed by a loop.
static constexpr size_t maxUnrolledTaps = 4;

/// Reads `sources`, as a view if they repeat each position equally often.
static Tensor takeSources(Node &node, Tensor x, int64_t axis,
                          ArrayRef<int64_t> sources) {
  int64_t length = x.getShape()[axis];
  int64_t factor = std::ssize(sources) / length;
  if (std::ssize(sources) % length == 0 &&
      llvm::all_of(llvm::seq(std::ssize(sources)),
                   [&](int64_t i) { return sources[i] == i / factor; }))
    return node.repeat(x, axis, 1, factor);
  return node.take(x, axis, node.integers(sources));
}

static Tensor sumManyTaps(Node &node, Tensor x, int64_t axis,
                          ArrayRef<Tap> taps) {
  Tap all;
  for (const Tap &tap : taps) {
    llvm::append_range(all.sources, tap.sources);
    llvm::append_range(all.weights, tap.weights);
  }
  auto byTap = [&](Tensor tensor) {
    return node.splitAxis(tensor, axis,
                          {std::ssize(taps), std::ssize(taps[0].sources)});
  };
  Tensor terms =
      node.multiply(byTap(node.take(x, axis, node.integers(all.sources))),
                    byTap(node.alongAxis(node.reals(all.weights, x.type), axis,
                                         x.getRank())));
  return node.squeeze(node.reduce(terms, nn::Combiner::Sum, axis), axis);
}

static Tensor sumTaps(Node &node, Tensor x, int64_t axis, ArrayRef<Tap> taps) {
  if (taps.size() == 1 &&
      llvm::all_of(taps[0].weights, [](double weight) { return weight == 1; }))
    return takeSources(node, x, axis, taps[0].sources);
  if (!isFloat(x.type))
    x = node.castTo(x, DataType::Float32);
  if (taps.size() > maxUnrolledTaps)
    return sumManyTaps(node, x, axis, taps);
  SmallVector<Tensor> factors;
  for (const Tap &tap : taps)
    factors.append(
        {takeSources(node, x, axis, tap.sources),
         node.alongAxis(node.reals(tap.weights, x.type), axis, x.getRank())});
  return node.map(factors, [](Scalars s) {
    Scalar sum = s[0] * s[1];
    for (size_t i = 2; i < s.size(); i += 2)
      sum = sum + (s[i] * s[i + 1]);
    return sum;
  });
}

static Tensor extrapolate(Node &node, Tensor x, const Interpolation &how,
                          const ResizedAxis &axis, float value) {
  std::vector<int64_t> outside = findOutside(how, axis);
  if (!llvm::is_contained(outside, 1))
    return x;
  Tensor fill = node.castTo(node.splat(value, DataType::Float32), x.type);
  return node.map(
      {x, fill, node.alongAxis(node.integers(outside), axis.axis, x.getRank())},
      [](Scalars s) { return select(s[2] != 0, s[1], s[0]); });
}

static LogicalResult resize(Node &node, const Interpolation &how,
                            ResizedAxes axes, float extrapolation = 0) {
  Tensor x = node.getInput();
  DataType type = x.type;
  Shape shape(x.getShape());
  for (const ResizedAxis &axis : axes) {
    if (axis.inputLength == 0 && axis.length != 0)
      return node.fail("axis {0} is empty, and cannot grow", axis.axis);
    shape[axis.axis] = axis.length;
  }
  if (failed(node.check(checkShape(shape))))
    return failure();
  if (llvm::is_contained(shape, 0))
    return node.setOutput(node.splat(0, type, shape));
  if (type == DataType::Bool && how.mode != "nearest")
    return node.fail("booleans cannot be interpolated");

  // PyTorch and ONNX Runtime ignore scales that are too near 1 to change the
  // shape, and with antialiasing do so for each axis.
  bool goesByLength =
      !how.crops() && (how.antialiases || x.getShape() == ArrayRef(shape));
  llvm::erase_if(axes, [&](const ResizedAxis &axis) {
    if (goesByLength)
      return axis.length == axis.inputLength;
    return axis.exactLength == static_cast<double>(axis.inputLength) &&
           axis.start == 0 && axis.end == 1;
  });
  // What shrinks most goes first, so that the tensors between are small.
  auto getTurn = [](const ResizedAxis &axis) {
    return std::pair(axis.exactLength / static_cast<double>(axis.inputLength),
                     -axis.axis);
  };
  llvm::sort(axes, [&](const ResizedAxis &a, const ResizedAxis &b) {
    return getTurn(a) < getTurn(b);
  });
  for (const ResizedAxis &axis : axes) {
    if (std::max(axis.length, axis.inputLength) > maxLength)
      return node.fail("axis {0} is longer than the limit of {1}", axis.axis,
                       maxLength);
    x = sumTaps(node, x, axis.axis, computeTaps(how, axis));
  }
  if (x.type != type)
    x = node.map(x, [&](Scalars s) {
      return s[0].apply<math::RoundEvenOp>().castTo(type);
    });
  for (const ResizedAxis &axis : axes)
    x = extrapolate(node, x, how, axis, extrapolation);
  return node.setOutput(x);
}

static FailureOr<ResizedAxes> readAxes(Node &node) {
  Tensor x = node.getInput();
  Shape all = llvm::to_vector(llvm::seq(x.getRank()));
  FailureOr<Shape> axes = node.resolveAxes(
      node.getOpset() >= 18 ? node.getInts("axes").value_or(all) : all,
      x.getRank());
  if (failed(axes))
    return failure();
  ResizedAxes resized;
  for (int64_t axis : *axes)
    resized.push_back({axis, x.getShape()[axis]});
  return resized;
}

static LogicalResult applyScales(Node &node, ResizedAxes &axes,
                                 ArrayRef<float> scales) {
  if (scales.size() != axes.size())
    return node.fail("it has {0} scales for {1} axes", scales.size(),
                     axes.size());
  for (auto [axis, scale] : llvm::zip(axes, scales)) {
    axis.exactLength = static_cast<double>(axis.inputLength) * scale;
    // Rounded to a float, 10 times 0.7 is the 7 that was meant.
    double length =
        scale == 1 ? axis.exactLength : static_cast<float>(axis.exactLength);
    if (std::isnan(length) || scale <= 0 || length > maxElements)
      return node.fail("a scale of {0} is out of range", scale);
    axis.length = static_cast<int64_t>(length);
  }
  return success();
}

static LogicalResult applySizes(Node &node, ResizedAxes &axes,
                                ArrayRef<int64_t> sizes, StringRef policy) {
  if (sizes.size() != axes.size())
    return node.fail("it has {0} sizes for {1} axes", sizes.size(),
                     axes.size());
  if (failed(node.check(checkShape(sizes))))
    return failure();
  SmallVector<double> scales;
  for (auto [axis, size] : llvm::zip(axes, sizes)) {
    axis.length = size;
    axis.exactLength = static_cast<double>(size);
    if (axis.inputLength != 0)
      scales.push_back(axis.exactLength /
                       static_cast<double>(axis.inputLength));
  }
  if (policy == "stretch" || scales.empty())
    return success();
  double scale = policy == "not_larger" ? *llvm::min_element(scales)
                                        : *llvm::max_element(scales);
  for (ResizedAxis &axis : axes) {
    axis.exactLength = scale * static_cast<double>(axis.inputLength);
    axis.length = std::llround(axis.exactLength);
  }
  return success();
}

static LogicalResult applyRegion(Node &node, ResizedAxes &axes) {
  SmallVector<float> bounds = node.getConstantFloats(1);
  if (bounds.size() != 2 * axes.size() ||
      !llvm::all_of(bounds, [](float bound) { return std::isfinite(bound); }))
    return node.fail("the region to crop must be {0} finite numbers",
                     2 * axes.size());
  for (auto [index, axis] : llvm::enumerate(axes)) {
    axis.start = bounds[index];
    axis.end = bounds[index + axes.size()];
  }
  return success();
}

static Interpolation readInterpolation(Node &node) {
  SmallVector<StringRef> coordinates = {"half_pixel", "pytorch_half_pixel",
                                        "align_corners", "asymmetric",
                                        "tf_crop_and_resize"};
  if (node.getOpset() < 13)
    coordinates.push_back("tf_half_pixel_for_nn");
  if (node.getOpset() >= 19)
    coordinates.push_back("half_pixel_symmetric");
  return {
      node.getChoice("mode", {"nearest", "linear", "cubic"}),
      node.getChoice("coordinate_transformation_mode", coordinates),
      node.getChoice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil",
                                      "floor", "ceil"}),
      node.getFloat("cubic_coeff_a", -0.75F),
      node.getFlag("exclude_outside"),
      node.getOpset() >= 18 && node.getFlag("antialias")};
}

static LogicalResult convertResize(Node &node) {
  Interpolation how = readInterpolation(node);
  StringRef policy = node.getChoice("keep_aspect_ratio_policy",
                                    {"stretch", "not_larger", "not_smaller"});
  FailureOr<ResizedAxes> axes = readAxes(node);
  if (failed(axes) || (how.crops() && failed(applyRegion(node, *axes))))
    return failure();
  auto isGiven = [&](size_t index) {
    return node.getInput(index) && node.getInput(index).getNumElements() != 0;
  };
  if (isGiven(2) == isGiven(3))
    return node.fail("it needs either scales or sizes");
  if (failed(isGiven(2) ? applyScales(node, *axes, node.getConstantFloats(2))
                        : applySizes(node, *axes,
                                     node.getConstantInts(3).value_or(Shape()),
                                     policy)))
    return failure();
  return resize(node, how, *axes, node.getFloat("extrapolation_value", 0));
}

/// Upsample, and Resize before it had a choice of coordinates.
static LogicalResult convertUpsample(Node &node) {
  Interpolation how{node.getChoice("mode", {"nearest", "linear"}), "asymmetric",
                    /*rounding=*/""};
  FailureOr<ResizedAxes> axes = readAxes(node);
  if (failed(axes) ||
      failed(applyScales(node, *axes,
                         node.getOpset() < 9 ? node.getFloats("scales")
                                             : node.getConstantFloats(1))))
    return failure();
  return resize(node, how, *axes);
}

std::vector<Converter> importer::getResizeConverters() {
  using namespace operands;
  return {
      {"Resize", 10, {anything, real}, convertUpsample},
      {"Resize",
       11,
       {anything, maybe(real), maybe(real), maybe(indices)},
       convertResize,
       "constant region, scales and sizes"},
      {"Upsample", 7, {anything}, convertUpsample},
      {"Upsample", 9, {anything, real}, convertUpsample, "constant scales"},
  };
}
