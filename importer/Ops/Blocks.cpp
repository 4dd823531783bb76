//===- Blocks.cpp - Ops that repeat, shuffle or crop blocks ---------------===//

#include "importer/Convert/Node.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static LogicalResult convertTile(Node &node) {
  Tensor x = node.getInput();
  std::optional<Shape> counts = node.getConstantInts(1);
  if (!counts || failed(node.requireShape(1, x.getRank())))
    return failure();
  if (llvm::any_of(*counts, [](int64_t count) { return count < 0; }))
    return node.fail("repeats {0} must not be negative", formatList(*counts));
  for (int64_t axis : llvm::seq(x.getRank())) {
    if (failed(node.check(checkShape({x.getNumElements(), (*counts)[axis]}))))
      return failure();
    x = node.repeat(x, axis, x.getShape()[axis], (*counts)[axis]);
  }
  return node.setOutput(x);
}

/// The side of a block, after checking that the input is a batch of images.
static FailureOr<int64_t> readBlockSize(Node &node) {
  int64_t size = node.getInt("blocksize");
  if (node.getInput().getRank() != 4)
    return node.fail("an input has shape {0}, but needs rank 4",
                     formatList(node.getInput().getShape()));
  if (size < 1 || size > maxElements / size)
    return node.fail("attribute 'blocksize' is out of range");
  return size;
}

static LogicalResult convertDepthToSpace(Node &node) {
  bool isBlockMajor = node.getChoice("mode", {"DCR", "CRD"}) == "DCR";
  FailureOr<int64_t> block = readBlockSize(node);
  if (failed(block))
    return failure();
  Tensor x = node.getInput();
  ArrayRef<int64_t> shape = x.getShape();
  int64_t side = *block;
  if (shape[1] % (side * side) != 0)
    return node.fail("{0} channels cannot fill blocks of side {1}", shape[1],
                     side);
  int64_t depth = shape[1] / (side * side);
  x = isBlockMajor ? node.transpose(node.splitAxis(x, 1, {side, side, depth}),
                                    {0, 3, 4, 1, 5, 2})
                   : node.transpose(node.splitAxis(x, 1, {depth, side, side}),
                                    {0, 1, 4, 2, 5, 3});
  return node.setOutput(
      node.reshape(x, {shape[0], depth, shape[2] * side, shape[3] * side}));
}

static LogicalResult convertSpaceToDepth(Node &node) {
  FailureOr<int64_t> block = readBlockSize(node);
  if (failed(block))
    return failure();
  Tensor x = node.getInput();
  ArrayRef<int64_t> shape = x.getShape();
  int64_t side = *block;
  if (shape[2] % side != 0 || shape[3] % side != 0)
    return node.fail("shape {0} cannot be cut into blocks of side {1}",
                     formatList(shape), side);
  int64_t rows = shape[2] / side;
  int64_t columns = shape[3] / side;
  x = node.reshape(x, {shape[0], shape[1], rows, side, columns, side});
  return node.setOutput(
      node.reshape(node.transpose(x, {0, 3, 5, 1, 2, 4}),
                   {shape[0], shape[1] * side * side, rows, columns}));
}

static LogicalResult convertCenterCropPad(Node &node) {
  Tensor x = node.getInput();
  std::optional<Shape> sizes = node.getConstantInts(1);
  Shape axes = node.resolveAxes(
      node.getInts("axes").value_or(llvm::to_vector(llvm::seq(x.getRank()))),
      x.getRank());
  if (!sizes || failed(node.requireShape(1, std::ssize(axes))) ||
      failed(node.check(checkShape(*sizes))))
    return failure();
  for (auto [axis, size] : llvm::zip(axes, *sizes)) {
    int64_t growth = size - x.getShape()[axis];
    x = growth <= 0 ? node.slice(x, axis, -growth / 2, size)
                    : node.pad(x, axis, growth / 2, growth - (growth / 2),
                               node.splat(0, x.type));
  }
  return node.setOutput(x);
}

std::vector<Converter> importer::getBlocksConverters() {
  using namespace operands;
  return {
      {"CenterCropPad",
       18,
       {anything, indices},
       convertCenterCropPad,
       "constant shape"},
      {"DepthToSpace", 1, {anything}, convertDepthToSpace},
      {"SpaceToDepth", 1, {anything}, convertSpaceToDepth},
      {"Tile", 6, {anything, indices}, convertTile, "constant repeats"},
  };
}
