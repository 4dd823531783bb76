//===- Normalization.cpp - Batch, layer, group and other norms ------------===//

#include "importer/Convert/Node.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static LogicalResult convertBatchNorm(Node &node) {
  node.ignore({"momentum"});
  float epsilon = node.getFloat("epsilon", 1e-5F);
  // Before the attribute, further outputs were what asked for training.
  if (node.getOpset() >= 14 ? node.getFlag("training_mode")
                            : node.getNumOutputs() > 1)
    return node.fail("training mode is not supported");
  Tensor x = node.getInput();
  if (failed(node.requireRank(x, 1)))
    return failure();

  Extents expected = {1};
  if (x.getRank() > 1) {
    bool isPerChannel = node.getOpset() >= 9 || node.getFlag("spatial", true);
    expected = x.getShape().slice(1, isPerChannel ? 1 : x.getRank() - 1);
  }
  Extents aligned = expected;
  aligned.resize(x.getRank() - 1, 1);
  SmallVector<Tensor> parameters;
  for (Tensor parameter : node.getInputs().drop_front()) {
    if (parameter.getShape() != ArrayRef<Extent>(expected))
      return node.fail("a parameter has shape {0}, but must have shape {1}",
                       formatList(parameter.getShape()), formatList(expected));
    parameters.push_back(
        node.reshape(node.enter(parameter.value, x.type), aligned));
  }

  Tensor scale = parameters[0];
  Tensor bias = parameters[1];
  Tensor mean = parameters[2];
  Tensor variance = parameters[3];
  Tensor factor = node.map({scale, variance}, [&](Scalars s) {
    return s[0] / sqrt(s[1] + epsilon);
  });
  Tensor shift = node.map({bias, mean, factor},
                          [](Scalars s) { return s[0] - (s[1] * s[2]); });
  return node.setOutput(node.add(node.multiply(x, factor), shift));
}

static LogicalResult convertLrn(Node &node) {
  Tensor x = node.getInput();
  int64_t size = node.getInt("size");
  double alpha = node.getFloat("alpha", 1e-4F);
  float beta = node.getFloat("beta", 0.75F);
  float bias = node.getFloat("bias", 1);
  if (size < 1 || size > maxElements)
    return node.fail("attribute 'size' is out of range");
  if (failed(node.requireRank(x, 2)))
    return failure();

  // A pool whose one spatial axis is the channels.
  ArrayRef<Extent> shape = x.getShape();
  Value squares =
      node.reshape(node.map(x, [](Scalars s) { return s[0] * s[0]; }),
                   {shape[0], shape[1], multiplyAll(shape.drop_front(2))})
          .value;
  Value sums = nn::PoolOp::create(node, squares.getType(), squares,
                                  nn::Combiner::Sum, Shape{size}, Shape{1},
                                  Shape{1}, Shape{(size - 1) / 2});
  return node.setMapOutput(
      {x, node.reshape({sums, x.type}, shape)}, [&](Scalars s) {
        return s[0] *
               power(bias + (alpha / static_cast<double>(size) * s[1]), -beta);
      });
}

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
  float epsilon = node.getFloat("epsilon", node.isContrib() ? 1e-12F : 1e-5F);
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

/// Checks the scale and the bias of a layer norm.
static LogicalResult checkParameters(Node &node) {
  // Statistics are computed in f32, or in f64 for doubles.
  node.ignore({"stash_type"});
  Tensor x = node.getInput();
  for (Tensor parameter : node.getInputs().drop_front())
    if (parameter && failed(node.requireBroadcast(parameter, x.getShape())))
      return failure();
  return success();
}

static LogicalResult convertLayerNorm(Node &node, int64_t axis) {
  if (failed(checkParameters(node)))
    return failure();
  Standardized result =
      standardize(node, node.getInput(), getAxesFrom(axis, node.getInput()));
  std::array statistics = {result.mean, result.inverseDeviation};
  for (auto [index, statistic] : llvm::enumerate(statistics))
    if (index + 1 < node.getNumOutputs())
      (void)node.setOutput(node.enter(statistic.value, DataType::Float32),
                           index + 1);
  Tensor scaled = node.multiply(result.values, node.getInput(1));
  Tensor bias = node.getInput(2);
  return node.setOutput(bias ? node.add(scaled, bias) : scaled);
}

static LogicalResult convertRmsNorm(Node &node, int64_t axis) {
  if (failed(checkParameters(node)))
    return failure();
  Tensor x = node.getInput();
  Tensor scale = node.getInput(1);
  Tensor normalized =
      node.multiply(x, createInverseRms(node, x, getAxesFrom(axis, x)));
  return node.setOutput(
      node.enter(node.multiply(normalized, scale).value, scale.type));
}

/// A norm of the sum of the first two inputs, and of a last one if it is there.
template <bool IsCentered>
static LogicalResult convertSkipNorm(Node &node) {
  if (failed(checkParameters(node)) ||
      failed(node.requireRank(node.getInput(), 1)))
    return failure();
  constexpr size_t sumOutput = 3;
  node.beginOutput(node.isOutputUsed(sumOutput) ? sumOutput : 0);
  Tensor x = node.getInput();
  if (Tensor bias = node.getInput(IsCentered ? 4 : 3))
    x = node.add(x, bias);
  x = node.add(x, node.getInput(1));
  if (node.isOutputUsed(sumOutput))
    (void)node.setOutput(x, sumOutput);
  node.beginOutput(0);
  const int64_t axis = x.getRank() - 1;
  x = IsCentered ? standardize(node, x, axis).values
                 : node.multiply(x, createInverseRms(node, x, axis));
  x = node.multiply(x, node.getInput(2));
  return node.setOutput(
      IsCentered && node.getInput(3) ? node.add(x, node.getInput(3)) : x);
}

/// Standardizes `x` over all but its first two axes. The scale and the bias are
/// lists, which are laid out as `layout` from axis 1 on.
static LogicalResult normalizeGroups(Node &node, Tensor x, Extents layout) {
  const Extent count = multiplyAll(layout);
  if (failed(node.requireShape(1, count)) ||
      failed(node.requireShape(2, count)))
    return failure();
  layout.resize(x.getRank() - 1, 1);
  Tensor y = standardize(node, x, getAxesFrom(2, x)).values;
  y = node.multiply(y, node.reshape(node.getInput(1), layout));
  y = node.add(y, node.reshape(node.getInput(2), layout));
  return node.setOutput(node.reshape(y, node.getInput().getShape()));
}

static LogicalResult convertInstanceNorm(Node &node) {
  Tensor x = node.getInput();
  if (failed(node.requireRank(x, 2)))
    return failure();
  return normalizeGroups(node, x, {x.getShape()[1]});
}

static LogicalResult convertGroupNorm(Node &node) {
  node.ignore({"stash_type"});
  Tensor x = node.getInput();
  int64_t groups = node.getInt("num_groups");
  if (failed(node.requireRank(x, 2)))
    return failure();
  int64_t channels = node.requireFixed(x.getShape()[1]);
  if (groups < 1 || channels % groups != 0)
    return node.fail("{0} channels cannot form {1} groups", channels, groups);
  Extents grouped = {groups, channels / groups};
  bool isPerChannel = node.getOpset() >= 21;
  return normalizeGroups(node, node.splitAxis(x, 1, grouped),
                         isPerChannel ? grouped : Extents{groups});
}

static LogicalResult convertLpNorm(Node &node, int64_t axis) {
  Tensor x = node.getInput();
  int64_t p = node.getInt("p", 2);
  if (p != 1 && p != 2)
    return node.fail("attribute 'p' is {0}, but must be 1 or 2", p);
  Tensor powers = p == 2 ? square(node, x)
                         : node.map(x, [](Scalars s) { return abs(s[0]); });
  Tensor norm = node.map(node.reduce(powers, nn::Combiner::Sum, axis),
                         [&](Scalars s) { return p == 2 ? sqrt(s[0]) : s[0]; });
  return node.setMapOutput(
      {x, norm}, [](Scalars s) { return select(s[1] == 0, 0, s[0] / s[1]); });
}

static LogicalResult convertMeanVarianceNorm(Node &node) {
  Tensor x = node.getInput();
  Shape axes = node.resolveAxes(node.getInts("axes").value_or(Shape{0, 2, 3}),
                                x.getRank());
  if (axes.empty())
    axes = getAxesFrom(0, x);
  Tensor centered = subtract(node, x, node.mean(x, axes));
  Tensor inverse = node.map(node.mean(square(node, centered), axes),
                            [](Scalars s) { return 1 / (sqrt(s[0]) + 1e-9); });
  return node.setOutput(node.multiply(centered, inverse));
}

std::vector<Converter> importer::getNormalizationConverters() {
  using namespace operands;
  return {
      {"BatchNormalization",
       7,
       {real, real, real, real, real},
       convertBatchNorm,
       "no training mode"},
      {"GroupNormalization", 18, {real, real, real}, convertGroupNorm},
      {"InstanceNormalization", 6, {real, real, real}, convertInstanceNorm},
      {"LRN", 1, {real}, convertLrn},
      {"LayerNormalization",
       17,
       {real, real, maybe(real)},
       withAxis(-1, convertLayerNorm)},
      {"LpNormalization", 1, {real}, withAxis(-1, convertLpNorm)},
      {"MeanVarianceNormalization", 9, {real}, convertMeanVarianceNorm},
      {"RMSNormalization", 23, {real, real}, withAxis(-1, convertRmsNorm)},
      // ONNX Runtime's, though it is in the default domain.
      {"SimplifiedLayerNormalization",
       1,
       {real, real},
       withAxis(-1, convertRmsNorm),
       "no output of statistics"},
      {"SkipLayerNormalization",
       1,
       {real, real, real, maybe(real), maybe(real)},
       convertSkipNorm<true>,
       "no output of statistics",
       contribDomain},
      {"SkipSimplifiedLayerNormalization",
       1,
       {real, real, real, maybe(real)},
       convertSkipNorm<false>,
       "no output of statistics",
       contribDomain},
  };
}
