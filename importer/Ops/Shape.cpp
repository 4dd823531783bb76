//===- Shape.cpp - Ops that keep every element and rearrange them ---------===//

#include "importer/Ops/Formulas.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static LogicalResult convertIdentity(Node &node) {
  return node.setOutput(node.getInput());
}

static LogicalResult convertDropout(Node &node) {
  node.ignore({"ratio", "seed"});
  if (node.getConstantNumber(2).value_or(0) != 0 &&
      node.getConstantNumber(1) != 0)
    return node.fail("training mode is not supported");
  Tensor x = node.getInput();
  if (node.getNumOutputs() > 1) {
    node.beginOutput(1);
    DataType type = node.getOpset() < 10 ? x.type : DataType::Bool;
    (void)node.setOutput(node.splat(1, type, x.getShape()), 1);
  }
  return node.setOutput(x);
}

/// What is left of `count` for one more axis. It may divide only at some sizes.
static std::optional<Extent> inferLength(Extent count,
                                         ArrayRef<Extent> others) {
  for (const Extent &length : others) {
    std::optional<Extent> rest = count.divideExactly(length);
    if (!rest && (!length.isFixed() || length == 0))
      return std::nullopt;
    count = rest ? *rest : count.floorDiv(length.max());
  }
  return count;
}

static LogicalResult convertReshape(Node &node) {
  Tensor x = node.getInput();
  bool allowZero = node.getFlag("allowzero");
  // A shape that the caller gives may hold 0 or -1, which are no lengths.
  std::optional<Extents> wanted = isa<BlockArgument>(node.getInput(1).value)
                                      ? node.getLengths(1)
                                      : node.findLengths(1);
  if (!wanted)
    return failure();
  auto refuse = [&] {
    return node.fail("shape {0} cannot be reshaped to {1}",
                     formatList(x.getShape()), formatList(*wanted));
  };

  Extents shape = *wanted;
  Extent *inferred = nullptr;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (size == 0 && !allowZero) {
      if (axis >= x.getShape().size())
        return refuse();
      size = x.getShape()[axis];
    } else if (size == -1 && !inferred) {
      inferred = &size;
      size = 1;
    }
  }
  if (failed(node.check(checkShape(shape))))
    return failure();
  if (inferred) {
    const std::optional<Extent> rest = inferLength(x.getNumElements(), shape);
    if (!rest)
      return refuse();
    *inferred = *rest;
  }
  if (!mayMatch(multiplyAll(shape), x.getNumElements()))
    return refuse();
  return node.setOutput(node.reshape(x, shape));
}

static LogicalResult convertFlatten(Node &node) {
  Tensor x = node.getInput();
  int64_t given = node.getInt("axis", 1);
  FailureOr<int64_t> axis =
      given == x.getRank() ? given : node.resolveAxis(given, x.getRank());
  if (failed(axis))
    return failure();
  return node.setOutput(node.flatten(x, *axis));
}

static LogicalResult convertSqueeze(Node &node) {
  Tensor x = node.getInput();
  Shape axes =
      node.resolveAxes(node.getList("axes", 1).value_or(Shape()), x.getRank());
  for (int64_t axis : axes)
    if (x.getShape()[axis] != 1)
      return node.fail("axis {0} of shape {1} does not have size 1", axis,
                       formatList(x.getShape()));
  // Which axes there are must not depend on the sizes.
  if (axes.empty())
    llvm::copy_if(llvm::seq(x.getRank()), std::back_inserter(axes),
                  [&](int64_t axis) { return x.getShape()[axis] == 1; });
  return node.setOutput(node.squeeze(x, axes));
}

static LogicalResult convertUnsqueeze(Node &node) {
  Tensor x = node.getInput();
  std::optional<Shape> given = node.getList("axes", 1);
  if (!given)
    return node.fail("attribute 'axes' is missing");
  Extents shape(x.getRank() + given->size(), 1);
  if (failed(node.check(checkShape(shape))))
    return failure();
  Shape axes = node.resolveAxes(*given, std::ssize(shape));
  if (axes.size() != given->size())
    return failure();
  const Extent *kept = x.getShape().begin();
  for (int64_t axis : llvm::seq(std::ssize(shape)))
    if (!llvm::is_contained(axes, axis))
      shape[axis] = *kept++;
  return node.setOutput(node.reshape(x, shape));
}

static LogicalResult convertTranspose(Node &node) {
  Tensor x = node.getInput();
  Shape given = node.getInts("perm").value_or(
      llvm::to_vector(llvm::reverse(llvm::seq(x.getRank()))));
  if (std::ssize(given) != x.getRank())
    return node.fail("{0} is no permutation of {1} axes", formatList(given),
                     x.getRank());
  return node.setOutput(
      node.transpose(x, node.resolveAxes(given, x.getRank())));
}

static LogicalResult convertExpand(Node &node) {
  Tensor x = node.getInput();
  std::optional<Extents> wanted = node.findLengths(1);
  if (!wanted || failed(node.check(checkShape(*wanted))))
    return failure();
  FailureOr<Extents> shape = node.joinShapes(x.getShape(), *wanted);
  if (failed(shape))
    return failure();
  return node.setOutput(node.broadcast(x, *shape));
}

FailureOr<Tensor> importer::concatenate(Node &node, ArrayRef<Tensor> parts,
                                        int64_t axis) {
  Tensor first = parts.front();
  Extents joined(first.getShape());
  for (Tensor input : parts.drop_front()) {
    Extents others(input.getShape());
    if (others.size() == joined.size())
      others[axis] = joined[axis];
    if (!llvm::equal(others, joined, [](const Extent &x, const Extent &y) {
          return x == y || (x != 1 && y != 1 && mayMatch(x, y));
        }))
      return node.fail("shapes {0} and {1} cannot be joined along axis {2}",
                       formatList(first.getShape()),
                       formatList(input.getShape()), axis);
    joined[axis] = joined[axis] + input.getShape()[axis];
    if (failed(node.check(checkShape(joined))))
      return failure();
  }
  return node.concat(parts, axis);
}

static LogicalResult convertConcat(Node &node, int64_t axis) {
  FailureOr<Tensor> joined = concatenate(node, node.getInputs(), axis);
  return failed(joined) ? failure() : node.setOutput(*joined);
}

std::vector<Converter> importer::getShapeConverters() {
  using namespace operands;
  return {
      {"Concat", 4, {many(anything)}, withAxis(std::nullopt, convertConcat)},
      {"Dropout", 7, {real}, convertDropout},
      {"Dropout",
       12,
       {real, maybe(real), maybe(boolean)},
       convertDropout,
       "no training mode"},
      {"Expand", 8, {anything, indices}, convertExpand},
      {"Flatten", 1, {anything}, convertFlatten},
      {"Identity", 1, {anyValue}, convertIdentity},
      {"Reshape",
       5,
       {anything, indices},
       convertReshape,
       "the shape is no input, and a length from the data is not 0 or -1"},
      {"Squeeze", 1, {anything}, convertSqueeze},
      {"Squeeze",
       13,
       {anything, maybe(indices)},
       convertSqueeze,
       "constant axes"},
      {"Transpose", 1, {anything}, convertTranspose},
      {"Unsqueeze", 1, {anything}, convertUnsqueeze},
      {"Unsqueeze", 13, {anything, indices}, convertUnsqueeze, "constant axes"},
  };
}
