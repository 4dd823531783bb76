//===- Standardization.cpp - Norms that measure their own input -----------===//

#include "importer/Convert/Node.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using Axes = ArrayRef<int64_t>;

namespace {

struct Standardized {
  Tensor values;
  Tensor mean;
  Tensor inverseDeviation;
};

} // namespace

// No reshape comes between a reduction and the maps that broadcast it back, so
// that each norm fuses into one kernel.

static Tensor square(Node &node, Tensor x) {
  return node.map(x, [](Scalars s) { return s[0] * s[0]; });
}

static Tensor subtract(Node &node, Tensor x, Tensor y) {
  return node.map({x, y}, [](Scalars s) { return s[0] - s[1]; });
}

static Tensor createInverseRms(Node &node, Tensor x, Axes axes) {
  float epsilon = node.getFloat("epsilon", 1e-5F);
  return node.map(node.mean(square(node, x), axes),
                  [&](Scalars s) { return 1 / sqrt(s[0] + epsilon); });
}

static Standardized standardize(Node &node, Tensor x, Axes axes) {
  Tensor mean = node.mean(x, axes);
  Tensor centered = subtract(node, x, mean);
  Tensor inverse = createInverseRms(node, centered, axes);
  return {node.multiply(centered, inverse), mean, inverse};
}

static Shape getAxesFrom(int64_t first, Tensor x) {
  return llvm::to_vector(llvm::seq(first, x.getRank()));
}

/// The axes of a layer norm, after checking its scale and bias.
static FailureOr<Shape> readLayerAxes(Node &node) {
  // Statistics are computed in f32, or in f64 for doubles.
  node.ignore({"stash_type"});
  Tensor x = node.getInput();
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis", -1), x.getRank());
  if (failed(axis))
    return failure();
  for (Tensor parameter : node.getInputs().drop_front())
    if (parameter && failed(node.requireBroadcast(parameter, x.getShape())))
      return failure();
  return getAxesFrom(*axis, x);
}

static LogicalResult convertLayerNormalization(Node &node) {
  FailureOr<Shape> axes = readLayerAxes(node);
  if (failed(axes))
    return failure();
  Standardized result = standardize(node, node.getInput(), *axes);
  std::array statistics = {result.mean, result.inverseDeviation};
  for (auto [index, statistic] : llvm::enumerate(statistics))
    if (index + 1 < node.getNumOutputs())
      (void)node.setOutput(node.enter(statistic.value, DataType::Float32),
                           index + 1);
  Tensor scaled = node.multiply(result.values, node.getInput(1));
  Tensor bias = node.getInput(2);
  return node.setOutput(bias ? node.add(scaled, bias) : scaled);
}

static LogicalResult convertRmsNormalization(Node &node) {
  FailureOr<Shape> axes = readLayerAxes(node);
  if (failed(axes))
    return failure();
  Tensor x = node.getInput();
  Tensor scale = node.getInput(1);
  Tensor normalized = node.multiply(x, createInverseRms(node, x, *axes));
  return node.setOutput(
      node.enter(node.multiply(normalized, scale).value, scale.type));
}

/// Standardizes `x` over all but its first two axes. The scale and the bias are
/// lists, which are laid out as `layout` from axis 1 on.
static LogicalResult normalizeGroups(Node &node, Tensor x, Shape layout) {
  int64_t count = ShapedType::getNumElements(layout);
  if (failed(node.requireShape(1, count)) ||
      failed(node.requireShape(2, count)))
    return failure();
  layout.resize(x.getRank() - 1, 1);
  Tensor y = standardize(node, x, getAxesFrom(2, x)).values;
  y = node.multiply(y, node.reshape(node.getInput(1), layout));
  y = node.add(y, node.reshape(node.getInput(2), layout));
  return node.setOutput(node.reshape(y, node.getInput().getShape()));
}

static LogicalResult convertInstanceNormalization(Node &node) {
  Tensor x = node.getInput();
  if (failed(node.requireRank(x, 2)))
    return failure();
  return normalizeGroups(node, x, {x.getShape()[1]});
}

static LogicalResult convertGroupNormalization(Node &node) {
  node.ignore({"stash_type"});
  Tensor x = node.getInput();
  int64_t groups = node.getInt("num_groups");
  if (failed(node.requireRank(x, 2)))
    return failure();
  int64_t channels = x.getShape()[1];
  if (groups < 1 || channels % groups != 0)
    return node.fail("{0} channels cannot form {1} groups", channels, groups);
  Shape grouped = {groups, channels / groups};
  bool isPerChannel = node.getOpset() >= 21;
  return normalizeGroups(node, node.splitAxis(x, 1, grouped),
                         isPerChannel ? grouped : Shape{groups});
}

static LogicalResult convertLpNormalization(Node &node) {
  Tensor x = node.getInput();
  int64_t p = node.getInt("p", 2);
  if (p != 1 && p != 2)
    return node.fail("attribute 'p' is {0}, but must be 1 or 2", p);
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis", -1), x.getRank());
  if (failed(axis))
    return failure();
  Tensor powers = p == 2 ? square(node, x)
                         : node.map(x, [](Scalars s) { return abs(s[0]); });
  Tensor norm = node.map(node.reduce(powers, nn::Combiner::Sum, *axis),
                         [&](Scalars s) { return p == 2 ? sqrt(s[0]) : s[0]; });
  return node.setMapOutput(
      {x, norm}, [](Scalars s) { return select(s[1] == 0, 0, s[0] / s[1]); });
}

static LogicalResult convertMeanVarianceNormalization(Node &node) {
  Tensor x = node.getInput();
  FailureOr<Shape> axes = node.resolveAxes(
      node.getInts("axes").value_or(Shape{0, 2, 3}), x.getRank());
  if (failed(axes))
    return failure();
  if (axes->empty())
    axes = getAxesFrom(0, x);
  Tensor centered = subtract(node, x, node.mean(x, *axes));
  Tensor inverse = node.map(node.mean(square(node, centered), *axes),
                            [](Scalars s) { return 1 / (sqrt(s[0]) + 1e-9); });
  return node.setOutput(node.multiply(centered, inverse));
}

std::vector<Converter> importer::getStandardizationConverters() {
  using namespace operands;
  return {
      {"GroupNormalization", 18, {real, real, real}, convertGroupNormalization},
      {"InstanceNormalization",
       6,
       {real, real, real},
       convertInstanceNormalization},
      {"LayerNormalization",
       17,
       {real, real, maybe(real)},
       convertLayerNormalization},
      {"LpNormalization", 1, {real}, convertLpNormalization},
      {"MeanVarianceNormalization",
       9,
       {real},
       convertMeanVarianceNormalization},
      {"RMSNormalization", 23, {real, real}, convertRmsNormalization},
  };
}
