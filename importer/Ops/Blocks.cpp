//===- Blocks.cpp - Ops that repeat, shuffle or crop blocks ---------------===//

#include "importer/Convert/Node.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static LogicalResult convertTile(Node &node) {
  Tensor x = node.getInput();
  std::optional<Extents> counts = node.findLengths(1);
  if (!counts || failed(node.requireShape(1, {x.getRank()})))
    return failure();
  if (llvm::any_of(*counts,
                   [](const Extent &count) { return count.max() < 0; }))
    return node.fail("repeats {0} must not be negative", formatList(*counts));
  for (int64_t axis : llvm::seq(x.getRank())) {
    if (failed(node.check(
            checkShape(Extents{x.getNumElements(), (*counts)[axis]}))))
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
  ArrayRef<Extent> shape = x.getShape();
  int64_t side = *block;
  if (node.requireFixed(shape[1]) % (side * side) != 0)
    return node.fail("{0} channels cannot fill blocks of side {1}", shape[1],
                     side);
  int64_t depth = shape[1].max() / (side * side);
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
  ArrayRef<Extent> shape = x.getShape();
  int64_t side = *block;
  const Extent rows = shape[2].floorDiv(side);
  const Extent columns = shape[3].floorDiv(side);
  if (!mayMatch(rows * side, shape[2]) || !mayMatch(columns * side, shape[3]))
    return node.fail("shape {0} cannot be cut into blocks of side {1}",
                     formatList(shape), side);
  x = node.conform(x, {rows * side, columns * side});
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
  if (!sizes || failed(node.requireShape(1, {std::ssize(axes)})) ||
      failed(node.check(checkShape(*sizes))))
    return failure();
  for (auto [axis, size] : llvm::zip(axes, *sizes)) {
    int64_t growth = size - node.requireFixed(x.getShape()[axis]);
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
      {"Tile", 6, {anything, indices}, convertTile},
  };
}
