//===- GatherScatter.cpp - Reads and writes at tensors of indices ---------===//

#include "importer/Convert/Node.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using nn::Combiner;

/// Checks an op with an index for each element. Along the other axes, the
/// indices may cover only the start of the data.
static LogicalResult checkElements(Node &node, int64_t axis) {
  ArrayRef<Extent> data = node.getInput(0).getShape();
  ArrayRef<Extent> indices = node.getInput(1).getShape();
  if (indices.size() != data.size() ||
      llvm::any_of(llvm::seq(std::ssize(data)), [&](int64_t other) {
        return other != axis && (indices[other] - data[other]).min() > 0;
      }))
    return node.fail("indices of shape {0} do not fit data of shape {1}",
                     formatList(indices), formatList(data));
  for (int64_t other : llvm::seq(std::ssize(data)))
    if (other != axis)
      node.requireAtLeast(data[other], indices[other]);
  return success();
}

static LogicalResult gatherElements(Node &node, int64_t axis) {
  if (failed(checkElements(node, axis)))
    return failure();
  Tensor x = node.getInput(0);
  Tensor indices = node.getInput(1);
  for (int64_t other : llvm::seq(x.getRank()))
    if (other != axis)
      x = node.slice(x, other, 0, indices.getShape()[other]);
  return node.setOutput(node.gather(x, axis, indices));
}

/// The sizes of the axes that the tuples in the second input address.
static FailureOr<Extents> readAddressedSizes(Node &node, int64_t batchAxes) {
  ArrayRef<Extent> data = node.getInput(0).getShape();
  ArrayRef<Extent> indices = node.getInput(1).getShape();
  const int64_t depth = indices.empty() ? 0 : node.requireFixed(indices.back());
  if (batchAxes < 0 || batchAxes >= std::ssize(indices) || depth < 1 ||
      batchAxes + depth > std::ssize(data) ||
      indices.take_front(batchAxes) != data.take_front(batchAxes))
    return node.fail("indices of shape {0} with {1} batch axes do not fit data "
                     "of shape {2}",
                     formatList(indices), batchAxes, formatList(data));
  return Extents(data.slice(batchAxes, depth));
}

/// Counts a negative coordinate from the end, and reports one out of range.
static Scalar resolveCoordinate(Scalar given, Scalar length) {
  Scalar wide = given.castTo(DataType::Int64);
  Scalar at = select(wide < 0, wide + length, wide);
  return guard((at >= 0) & (at < length), at, 0, nn::Fault::IndexOutOfRange);
}

/// Turns each tuple on the last axis into a row-major position among `sizes`.
static Tensor linearize(Node &node, Tensor tuples, ArrayRef<Extent> sizes) {
  if (sizes.size() == 1)
    return tuples;
  SmallVector<Tensor> coordinates;
  for (int64_t index : llvm::seq(std::ssize(sizes)))
    coordinates.push_back(node.slice(tuples, tuples.getRank() - 1, index, 1));
  for (const Extent &size : sizes)
    coordinates.push_back(node.sizes(size));
  return node.map(coordinates, [&](Scalars s) {
    Scalars lengths = s.take_back(sizes.size());
    Scalar position = resolveCoordinate(s[0], lengths[0]);
    for (auto [given, length] : llvm::drop_begin(llvm::zip(s, lengths)))
      position = (position * length) + resolveCoordinate(given, length);
    return position;
  });
}

static LogicalResult convertGatherNd(Node &node) {
  int64_t batchAxes = node.getInt("batch_dims", 0);
  FailureOr<Extents> sizes = readAddressedSizes(node, batchAxes);
  if (failed(sizes))
    return failure();
  Tensor x = node.getInput(0);
  Tensor positions = linearize(node, node.getInput(1), *sizes);
  for (size_t merged = 1; merged < sizes->size(); ++merged)
    x = node.mergeAxes(x, batchAxes);
  ArrayRef<Extent> listed =
      positions.getShape().drop_front(batchAxes).drop_back();
  Extents layout(x.getShape().take_front(batchAxes));
  layout.push_back(multiplyAll(listed));
  layout.resize(x.getRank(), 1);
  Tensor rows = node.gather(x, batchAxes, node.reshape(positions, layout));
  return node.setOutput(node.splitAxis(rows, batchAxes, listed));
}

static std::optional<Combiner> readCombiner(Node &node) {
  if (node.getOpset() < 16)
    return std::nullopt;
  SmallVector<StringRef> choices = {"none", "add", "mul"};
  if (node.getOpset() >= 18)
    choices.append({"max", "min"});
  bool isBool = node.getInput().type == DataType::Bool;
  return llvm::StringSwitch<std::optional<Combiner>>(
             node.getChoice("reduction", choices))
      .Case("add", isBool ? Combiner::Max : Combiner::Sum)
      .Case("mul", Combiner::Product)
      .Case("max", Combiner::Max)
      .Case("min", Combiner::Min)
      .Default(std::nullopt);
}

static LogicalResult scatterElements(Node &node, int64_t axis) {
  Tensor indices = node.getInput(1);
  if (failed(checkElements(node, axis)) ||
      failed(node.requireShape(2, indices.getShape())))
    return failure();
  return node.setOutput(node.scatter(node.getInput(0), axis, indices,
                                     node.getInput(2), readCombiner(node)));
}

static LogicalResult convertScatterNd(Node &node) {
  FailureOr<Extents> sizes = readAddressedSizes(node, 0);
  if (failed(sizes))
    return failure();
  Tensor x = node.getInput(0);
  Tensor tuples = node.getInput(1);
  Extents expected(tuples.getShape().drop_back());
  llvm::append_range(expected, x.getShape().drop_front(sizes->size()));
  if (failed(node.requireShape(2, expected)))
    return failure();
  Tensor rows = node.scatter(
      node.flatten(x, std::ssize(*sizes)), 0,
      node.alongAxis(linearize(node, tuples, *sizes), 0, 2),
      node.flatten(node.getInput(2), tuples.getRank() - 1), readCombiner(node));
  return node.setOutput(node.reshape(rows, x.getShape()));
}

static LogicalResult convertTensorScatter(Node &node, int64_t axis) {
  Tensor cache = node.getInput(0);
  Tensor update = node.getInput(1);
  bool wraps = node.getChoice("mode", {"linear", "circular"}) == "circular";
  int64_t rank = cache.getRank();
  if (axis == 0)
    return node.fail("its axis must not be the batch");
  const Extent length = cache.getShape()[axis];
  Extents expected(cache.getShape());
  if (update.getRank() == rank)
    expected[axis] = minimum(update.getShape()[axis], length);
  if (failed(node.requireShape(1, expected)) ||
      failed(node.requireShape(2, expected[0])))
    return failure();

  Tensor indices = node.positions(expected[axis], axis, rank);
  if (Tensor starts = node.getInput(2))
    indices =
        node.map({indices, node.alongAxis(starts, 0, rank), node.sizes(length)},
                 [&](Scalars s) {
                   Scalar at = s[0] + s[1].castTo(DataType::Int64);
                   return wraps ? at % s[2] : at;
                 });
  return node.setOutput(
      node.scatter(cache, axis, indices, update, std::nullopt));
}

std::vector<Converter> importer::getGatherScatterConverters() {
  using namespace operands;
  return {
      {"GatherElements", 11, {anything, indices}, withAxis(0, gatherElements)},
      {"GatherND", 11, {anything, indices}, convertGatherNd},
      {"Scatter",
       9,
       {anything, indices, anything},
       withAxis(0, scatterElements)},
      {"ScatterElements",
       11,
       {anything, indices, anything},
       withAxis(0, scatterElements)},
      {"ScatterND", 11, {anything, indices, anything}, convertScatterNd},
      {"TensorScatter",
       24,
       {anything, anything, maybe(indices)},
       withAxis(-2, convertTensorScatter)},
  };
}
