//===- Constant.cpp - Ops whose results are known at import ---------------===//

#include "importer/Convert/Node.h"
#include "importer/Fold/FoldSizes.h"
#include "importer/Fold/Ranges.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static Tensor readConstant(Node &node) {
  if (node.hasAttribute("value_float"))
    return node.splat(node.getFloat("value_float", 0), DataType::Float32);
  if (node.hasAttribute("value_floats"))
    return node.reals(
        llvm::to_vector_of<double>(node.getFloats("value_floats")),
        DataType::Float32);
  if (node.hasAttribute("value_int"))
    return node.reshape(node.integers(node.getInt("value_int")), {});
  if (std::optional<Shape> values = node.getInts("value_ints"))
    return node.integers(*values);
  if (node.hasAttribute("value_string"))
    return node.reshape(node.strings(node.getString("value_string")), {});
  if (node.hasAttribute("value_strings"))
    return node.strings(node.getStrings("value_strings"));
  return node.getTensor(node.hasAttribute("value") ? "value" : "sparse_value");
}

static LogicalResult convertConstant(Node &node) {
  if (Tensor value = readConstant(node))
    return node.setOutput(value);
  return node.fail("it holds no value");
}

static LogicalResult convertConstantOfShape(Node &node) {
  std::optional<Extents> shape = node.findLengths(0);
  if (!shape || failed(node.check(checkShape(*shape))))
    return failure();
  Tensor value = node.getTensor("value");
  if (!value)
    return node.setOutput(node.splat(0, DataType::Float32, *shape));
  if (value.getNumElements() != 1)
    return node.fail("attribute 'value' must hold one element");
  return node.setOutput(node.broadcast(node.reshape(value, {}), *shape));
}

static LogicalResult convertShape(Node &node) {
  ArrayRef<Extent> shape = node.getInput().getShape();
  int64_t rank = std::ssize(shape);
  auto readBound = [&](StringRef name, int64_t fallback) {
    int64_t bound = node.getInt(name, fallback);
    return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank);
  };
  int64_t start = readBound("start", 0);
  int64_t end = std::max(start, readBound("end", rank));
  return node.setOutput(node.sizes(shape.slice(start, end - start)));
}

static LogicalResult convertSize(Node &node) {
  return node.setOutput(
      node.reshape(node.sizes(node.getInput().getNumElements()), {}));
}

/// The number of steps from a Range's start to its limit, perhaps negative.
/// Integers are subtracted exactly, since a double holds too few digits.
static double countSteps(Node &node, double start, double limit, double delta) {
  if (node.getInput().type == DataType::Float64)
    return std::ceil((limit - start) / delta);
  if (isFloat(node.getInput().type))
    return std::ceil(static_cast<float>(limit - start) / delta);
  auto read = [&](size_t index) {
    return APInt(128, node.getConstantInts(index).value_or(Shape{1}).front(),
                 /*isSigned=*/true);
  };
  return llvm::APIntOps::RoundingSDiv(read(1) - read(0), read(2),
                                      APInt::Rounding::UP)
      .signedRoundToDouble();
}

/// For a start or a limit that follows from sizes that vary.
static FailureOr<Extent> countVaryingSteps(Node &node) {
  Extents numbers;
  for (auto [index, input] : llvm::enumerate(node.getInputs())) {
    const std::optional<Extents> sizes = findSizes(input.value);
    const double fixed = sizes ? 0 : node.getConstantNumber(index).value_or(0);
    if (input.getNumElements() != 1 || fixed != std::trunc(fixed) ||
        std::abs(fixed) > maxElements)
      return node.fail("with a size that varies, it takes three whole numbers");
    numbers.push_back(sizes ? sizes->front() : static_cast<int64_t>(fixed));
  }
  const int64_t step = node.requireFixed(numbers[2]);
  if (step == 0)
    return node.fail("its step is 0");
  const Extent distance = (numbers[1] - numbers[0]) * (step < 0 ? -1 : 1);
  return maximum(distance.ceilDiv(std::abs(step)), 0);
}

/// For numbers that depend on the data.
static FailureOr<Extent> findSteps(Node &node) {
  ArrayRef<Tensor> inputs = node.getInputs();
  if (llvm::any_of(inputs, [](Tensor x) { return x.getNumElements() != 1; }))
    return node.fail("it takes three numbers");
  const bool isReal = isFloat(inputs[0].type);
  std::optional<int64_t> bound;
  Tensor count = node.map(inputs, [&](Scalars s) {
    if (isReal)
      return maximum(ceil((s[1] - s[0]) / s[2]).castTo(DataType::Int64), 0);
    Scalar step = s[2].castTo(DataType::Int64);
    Scalar distance =
        s[1].castTo(DataType::Int64) - s[0].castTo(DataType::Int64);
    return (maximum(select(step < 0, -distance, distance), 0) + abs(step) - 1) /
           abs(step);
  });
  if (!isReal && inputs[2].isConstant() && node.getConstantNumber(2) >= 1 &&
      inputs[0].isConstant() && node.getConstantNumber(0) >= 0)
    bound = findUpperBound(findSource({inputs[1].value, 0}).first);
  return node.findLength(count, bound);
}

static FailureOr<Extent> countFixedSteps(Node &node) {
  std::optional<double> start = node.getConstantNumber(0);
  std::optional<double> limit = node.getConstantNumber(1);
  std::optional<double> delta = node.getConstantNumber(2);
  if (!start || !limit || !delta)
    return failure();
  if (*delta == 0)
    return node.fail("its step is 0");
  double count = countSteps(node, *start, *limit, *delta);
  if (std::isnan(count) || count > maxElements)
    return node.fail("it is longer than the limit of {0} elements",
                     maxElements);
  return Extent(static_cast<int64_t>(std::max(count, 0.0)));
}

static LogicalResult convertRange(Node &node) {
  node.ignore({"stash_type"});
  DataType type = node.getInput().type;
  if (!isFloat(type) && !isSigned(type))
    return node.fail("it takes only floats and signed integers");
  const bool varies = llvm::any_of(node.getInputs(), [](Tensor input) {
    return findSizes(input.value).has_value();
  });
  FailureOr<Extent> count = failure();
  if (llvm::all_of(llvm::seq<size_t>(3),
                   [&](size_t index) { return node.hasKnownLengths(index); }))
    count = varies ? countVaryingSteps(node) : countFixedSteps(node);
  else
    count = findSteps(node);
  if (failed(count))
    return failure();

  Tensor positions = node.iota(*count);
  return node.setMapOutput({positions, node.reshape(node.getInput(0), {}),
                            node.reshape(node.getInput(2), {})},
                           [&](Scalars x) {
                             DataType wide = areAlike(type, DataType::Float32)
                                                 ? DataType::Float32
                                                 : type;
                             return x[1] + (x[0].castTo(wide) * x[2]);
                           });
}

std::vector<Converter> importer::getConstantConverters() {
  using namespace operands;
  return {
      {"Constant", 1, {}, convertConstant},
      {"ConstantOfShape", 9, {indices}, convertConstantOfShape},
      {"Range", 11, {number, number, number}, convertRange},
      {"Shape", 1, {anything}, convertShape},
      {"Size", 1, {anything}, convertSize},
  };
}
