//===- Unfold.cpp - Ops that address the taps of each window --------------===//

#include "dialect/NN/IR/Origin.h"
#include "importer/Ops/Formulas.h"
#include "importer/Ops/Window.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

Tensor importer::locateTaps(Node &node, const Windows &windows, size_t axis) {
  const int64_t axes = std::ssize(windows.sizes);
  const auto place = static_cast<int64_t>(axis);
  return node.map({node.positions(windows.sizes[axis], place, 2 * axes),
                   node.positions(windows.counts[axis], axes + place, 2 * axes),
                   node.sizes(windows.padsBefore[axis])},
                  [&](Scalars s) {
                    return (s[0] * s[0].getInteger(windows.dilations[axis])) +
                           (s[1] * s[0].getInteger(windows.strides[axis])) -
                           s[2];
                  });
}

/// The offset of each tap in a picture of `lengths`, or -1 in the padding. Its
/// shape is (1, 1, taps, windows).
static Tensor findOffsets(Node &node, const Windows &windows,
                          ArrayRef<Extent> lengths,
                          bool isColumnMajor = false) {
  SmallVector<Tensor> operands;
  for (auto [axis, length] : llvm::enumerate(lengths))
    operands.insert(isColumnMajor ? operands.begin() : operands.end(),
                    {locateTaps(node, windows, axis), node.sizes(length)});
  Tensor offsets = node.map(operands, [](Scalars s) {
    Scalar offset = s[0].adopt(0);
    Scalar isInside = offset == 0;
    for (; !s.empty(); s = s.drop_front(2)) {
      offset = (offset * s[1]) + s[0];
      isInside = isInside & (s[0] >= 0) & (s[0] < s[1]);
    }
    return select(isInside, offset, -1);
  });
  return node.reshape(offsets, {1, 1, llvm::product_of(windows.sizes),
                                multiplyAll(windows.counts)});
}

Tensor importer::findMaxima(Node &node, const Windows &windows,
                            bool isColumnMajor) {
  Tensor x = node.getInput();
  ArrayRef<Extent> planes = x.getShape().take_front(2);
  ArrayRef<Extent> lengths = x.getShape().drop_front(2);
  const Extent area = multiplyAll(lengths);
  Tensor offsets = findOffsets(node, windows, lengths);
  Tensor taps =
      node.gather(node.reshape(x, {planes[0], planes[1], area, 1}), 2, offsets);
  Tensor keys = node.map({taps, offsets}, [](Scalars s) {
    Scalar key = getKey(s[0]).castTo(DataType::Int64);
    return select(s[1] < 0, key.getInteger(INT64_MIN), key);
  });
  Tensor found = node.gather(findOffsets(node, windows, lengths, isColumnMajor),
                             2, findLargest(node, keys, 2));
  found = node.map({found,
                    node.reshape(node.iota(multiplyAll(planes)),
                                 {planes[0], planes[1], 1, 1}),
                    node.sizes(area)},
                   [](Scalars s) { return s[0] + (s[1] * s[2]); });
  Extents shape(planes);
  shape.append(windows.counts);
  return node.reshape(found, shape);
}

static LogicalResult convertCol2Im(Node &node) {
  Tensor x = node.getInput();
  const std::optional<Extents> lengths = node.getLengths(1);
  const std::optional<Shape> sizes = node.getConstantInts(2);
  if (!lengths || !sizes || failed(node.check(checkShape(*lengths))))
    return failure();
  FailureOr<Windows> windows = readWindows(node, *sizes, *lengths);
  if (failed(windows))
    return failure();
  const int64_t taps = llvm::product_of(*sizes);
  const Extent count = multiplyAll(windows->counts);
  ArrayRef<Extent> given = x.getShape();
  if (given.size() != 3 || !mayMatch(given[2], count) ||
      node.requireFixed(given[1]) % taps != 0)
    return node.fail("shape {0} does not hold {1} blocks of {2} elements",
                     formatList(given), count, taps);
  Extents shape = {given[0], given[1].floorDiv(taps)};
  const Extent area = multiplyAll(*lengths);
  // What lies in the padding goes to a place past the end.
  Tensor sums = node.scatter(
      node.splat(0, x.type, {shape[0], shape[1], area + 1}), 2,
      node.mergeAxes(findOffsets(node, *windows, *lengths), 2),
      node.reshape(x, {shape[0], shape[1], count * taps}), nn::Combiner::Sum);
  shape.append(*lengths);
  return node.setOutput(node.reshape(node.slice(sums, 2, 0, area), shape));
}

static LogicalResult convertMaxUnpool(Node &node) {
  Tensor x = node.getInput();
  Tensor indices = node.getInput(1);
  if (failed(node.requireRank(x, 3)) ||
      failed(node.requireShape(1, x.getShape())))
    return failure();
  FailureOr<Windows> windows = readWindowAttributes(
      node, node.getInts("kernel_shape").value_or(Shape()), x.getRank() - 2);
  if (failed(windows))
    return failure();
  Extents shape(x.getShape());
  for (auto [axis, length] : llvm::enumerate(llvm::drop_begin(shape, 2)))
    length = ((length - 1) * windows->strides[axis]) + windows->getSpan(axis) -
             windows->padsBefore[axis] - windows->padsAfter[axis];
  const Extents wanted = node.getLengths(2).value_or(shape);
  if (wanted.size() != shape.size())
    return node.fail("its output's shape {0} has another rank than its input's",
                     formatList(wanted));
  // A MaxPool counts within its own input. Otherwise ONNX's reference counts
  // within the shape that the attributes give.
  if (nn::Origin::of(indices.value.getLoc()).opType == "MaxPool")
    shape = wanted;
  if (failed(node.check(checkShape(shape))))
    return failure();
  Tensor result = node.reshape(
      node.scatter(node.splat(0, x.type, multiplyAll(shape)), 0,
                   node.alongAxis(indices, 0, 1), node.alongAxis(x, 0, 1)),
      shape);
  for (const int64_t axis : llvm::seq(x.getRank()))
    result = node.slice(node.pad(result, axis, 0,
                                 maximum(wanted[axis] - shape[axis], 0),
                                 node.splat(0, x.type)),
                        axis, 0, wanted[axis]);
  return node.setOutput(result);
}

std::vector<Converter> importer::getUnfoldConverters() {
  using namespace operands;
  return {
      {"Col2Im",
       18,
       {number, indices, indices},
       convertCol2Im,
       "constant shapes"},
      {"MaxUnpool",
       9,
       {number, indices, maybe(indices)},
       convertMaxUnpool,
       "constant shape"},
  };
}
