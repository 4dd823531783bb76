//===- Resize.cpp - Resize and Upsample, one axis at a time ---------------===//

#include "importer/Ops/Resize.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

namespace {

struct ResizedAxis {
  int64_t axis;
  int64_t inputLength;
  int64_t length = 0;
  /// The input's length times the scale, before it is made whole.
  double exactLength = 0;
  /// The part to crop, as fractions of the input.
  double start = 0;
  double end = 1;
  /// Set if a length varies. The lengths above are then of no use.
  struct Varying {
    Extent length;
    Extent inputs;
    Extent outputs;
  };
  std::optional<Varying> varying = std::nullopt;
};

/// One term of the weighted sum, with an entry for each output position.
struct Tap {
  std::vector<int64_t> sources;
  std::vector<double> weights;
};

} // namespace

using ResizedAxes = SmallVector<ResizedAxis>;

/// Bounds the tables of sources and weights, and keeps positions exact in f32.
static constexpr int64_t maxLength = int64_t{1} << 22;
/// More taps than this are summed by a loop.
static constexpr size_t maxUnrolledTaps = 4;

// Taps

/// The coordinate in the input of an output position.
static double locate(const Interpolation &how, const ResizedAxis &axis,
                     int64_t position) {
  auto x = static_cast<double>(position);
  auto input = static_cast<double>(axis.inputLength);
  auto length = static_cast<double>(axis.length);
  // Dividing last keeps a coordinate exact where it is whole or a half.
  auto unscale = [&](double value) { return value * input / axis.exactLength; };
  if (how.coordinates == "asymmetric")
    return unscale(x);
  if (how.coordinates == "tf_half_pixel_for_nn")
    return unscale(x + 0.5);
  if (how.coordinates == "align_corners")
    return position == 0 ? 0 : x * (input - 1) / (length - 1);
  if (how.crops())
    return std::lerp(axis.start, axis.end,
                     axis.length > 1 ? x / (length - 1) : 0.5) *
           (input - 1);
  if (how.coordinates == "pytorch_half_pixel" && axis.length == 1)
    return 0;
  if (how.coordinates == "half_pixel_symmetric")
    x += (axis.exactLength - length) / 2;
  return unscale(x + 0.5) - 0.5;
}

static double roundToNearest(const Interpolation &how, const ResizedAxis &axis,
                             double coordinate) {
  // A scale is a float, so a coordinate has no more precision than one.
  double x = static_cast<float>(coordinate + 0.5) - 0.5;
  if (how.rounding == "round_prefer_floor")
    return std::ceil(x - 0.5);
  if (how.rounding == "round_prefer_ceil")
    return std::floor(x + 0.5);
  // Before the attribute, the direction depended on the scale.
  bool roundsUp = how.rounding.empty()
                      ? axis.exactLength < static_cast<double>(axis.inputLength)
                      : how.rounding == "ceil";
  return roundsUp ? std::ceil(x) : std::floor(x);
}

/// How much antialiasing widens the filter.
static double getStretch(const Interpolation &how, const ResizedAxis &axis) {
  double shrinkage = static_cast<double>(axis.inputLength) / axis.exactLength;
  return how.antialiases ? std::max(shrinkage, 1.0) : 1;
}

static double weigh(const Interpolation &how, double x) {
  if (how.mode == "linear")
    return std::max(1 - x, 0.0);
  double a = how.cubicCoefficient;
  if (x < 1)
    return ((((a + 2) * x) - (a + 3)) * x * x) + 1;
  return x < 2 ? a * (x - 1) * (x - 2) * (x - 2) : 0;
}

static int64_t countTaps(const Interpolation &how, const ResizedAxis &axis) {
  if (how.mode == "nearest")
    return 1;
  double radius = (how.mode == "linear" ? 1 : 2) * getStretch(how, axis);
  return 2 * static_cast<int64_t>(std::ceil(radius));
}

/// The weights of `count` inputs from `first` on, which add up to 1.
static std::vector<double> weighInputs(const Interpolation &how,
                                       const ResizedAxis &axis, double center,
                                       int64_t first, int64_t count) {
  std::vector<double> weights;
  for (int64_t source : llvm::seq(first, first + count)) {
    bool isOutside = source < 0 || source >= axis.inputLength;
    double distance = std::abs(static_cast<double>(source) - center);
    weights.push_back(isOutside && how.excludesOutside
                          ? 0
                          : weigh(how, distance / getStretch(how, axis)));
  }
  if (double total = llvm::sum_of(weights); total != 0)
    for (double &weight : weights)
      weight /= total;
  return weights;
}

/// The taps that have weight somewhere. Their sources lie within the input.
static std::vector<Tap> computeTaps(const Interpolation &how,
                                    const ResizedAxis &axis) {
  int64_t count = countTaps(how, axis);
  int64_t last = axis.inputLength - 1;
  std::vector<Tap> taps(count);
  for (int64_t position : llvm::seq(axis.length)) {
    double center = locate(how, axis, position);
    // What a crop puts outside is replaced later, and may lie anywhere.
    if (how.crops())
      center = std::clamp(center, 0.0, static_cast<double>(last));
    int64_t first = 0;
    std::vector<double> weights = {1};
    if (how.mode == "nearest") {
      first = static_cast<int64_t>(roundToNearest(how, axis, center));
    } else {
      first = static_cast<int64_t>(std::floor(center)) + 1 - (count / 2);
      weights = weighInputs(how, axis, center, first, count);
    }
    for (auto [tap, weight] : llvm::zip(taps, weights)) {
      tap.sources.push_back(std::clamp<int64_t>(first++, 0, last));
      tap.weights.push_back(weight);
    }
  }
  auto isWeightless = [](const Tap &tap) {
    return llvm::all_of(tap.weights, [](double weight) { return weight == 0; });
  };
  if (!llvm::all_of(taps, isWeightless))
    llvm::erase_if(taps, isWeightless);
  return taps;
}

/// For each output position, 1 if a crop puts it outside the input, or else 0.
static std::vector<int64_t> findOutside(const Interpolation &how,
                                        const ResizedAxis &axis) {
  std::vector<int64_t> outside;
  for (int64_t position : llvm::seq(axis.length)) {
    auto x = static_cast<float>(locate(how, axis, position));
    outside.push_back(
        how.crops() && (x < 0 || x > static_cast<float>(axis.inputLength - 1))
            ? 1
            : 0);
  }
  return outside;
}

// Ops

/// Reads `sources`, as a view if they repeat each position equally often.
static Tensor takeSources(Node &node, Tensor x, int64_t axis,
                          ArrayRef<int64_t> sources) {
  int64_t length = x.getShape()[axis].max();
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
  return node.map(factors, sumProducts);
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
  for (const ResizedAxis &axis : llvm::reverse(axes)) {
    if (!axis.varying || axis.varying->inputs == axis.varying->outputs)
      continue;
    const auto &[length, inputs, outputs] = *axis.varying;
    FailureOr<Tensor> resized =
        resizeVaryingAxis(node, how, x, axis.axis, length, inputs, outputs);
    if (failed(resized))
      return failure();
    x = *resized;
  }
  llvm::erase_if(axes, [](const ResizedAxis &axis) { return axis.varying; });

  Extents shape(x.getShape());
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
  bool goesByLength = !how.crops() && (how.antialiases ||
                                       x.getShape() == ArrayRef<Extent>(shape));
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

static ResizedAxes readAxes(Node &node) {
  Tensor x = node.getInput();
  Shape all = llvm::to_vector(llvm::seq(x.getRank()));
  Shape axes = node.resolveAxes(
      node.getOpset() >= 18 ? node.getInts("axes").value_or(all) : all,
      x.getRank());
  ResizedAxes resized;
  for (int64_t axis : axes)
    resized.push_back({axis, x.getShape()[axis].max()});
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
    const Extent input = node.getInput().getShape()[axis.axis];
    if (input.isFixed())
      continue;
    // With any other scale, the length would depend on how floats round.
    constexpr int64_t unit = 256;
    const auto units = static_cast<int64_t>(double{scale} * unit);
    if (static_cast<double>(units) != double{scale} * unit)
      return node.fail("a length that varies needs a scale in 256ths, not {0}",
                       scale);
    const int64_t common = std::gcd(units, unit);
    axis.varying = {(input * units).floorDiv(unit), unit / common,
                    units / common};
  }
  return success();
}

static LogicalResult applySizes(Node &node, ResizedAxes &axes,
                                ArrayRef<Extent> sizes, StringRef policy) {
  if (sizes.size() != axes.size())
    return node.fail("it has {0} sizes for {1} axes", sizes.size(),
                     axes.size());
  if (failed(node.check(checkShape(sizes))))
    return failure();
  SmallVector<double> scales;
  for (auto [axis, wanted] : llvm::zip(axes, sizes)) {
    const Extent input = node.getInput().getShape()[axis.axis];
    if (policy != "stretch")
      node.requireFixed({input, wanted});
    else if (!areFixed({input, wanted}))
      axis.varying = {wanted, input, wanted};
    const int64_t size = axis.length = wanted.max();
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
  ResizedAxes axes = readAxes(node);
  if (how.crops() && failed(applyRegion(node, axes)))
    return failure();
  auto isGiven = [&](size_t index) {
    return node.getInput(index) && node.getInput(index).getNumElements() != 0;
  };
  if (isGiven(2) == isGiven(3))
    return node.fail("it needs either scales or sizes");
  if (failed(isGiven(2)
                 ? applyScales(node, axes, node.getConstantFloats(2))
                 : applySizes(node, axes,
                              node.getLengths(3).value_or(Extents()), policy)))
    return failure();
  return resize(node, how, axes, node.getFloat("extrapolation_value", 0));
}

/// Upsample, and Resize before it had a choice of coordinates.
static LogicalResult convertUpsample(Node &node) {
  Interpolation how{node.getChoice("mode", {"nearest", "linear"}), "asymmetric",
                    /*rounding=*/""};
  ResizedAxes axes = readAxes(node);
  if (failed(applyScales(node, axes,
                         node.getOpset() < 9 ? node.getFloats("scales")
                                             : node.getConstantFloats(1))))
    return failure();
  return resize(node, how, axes);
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
