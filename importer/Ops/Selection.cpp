//===- Selection.cpp - Ops whose length depends on the data ---------------===//

#include "importer/Convert/Scope.h"
#include "importer/Ops/Formulas.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using nn::Combiner;

static Tensor flattenAll(Node &node, Tensor x) {
  return node.reshape(x, x.getNumElements());
}

static Tensor countOnes(Node &node, Tensor flags) {
  return node.reduce(node.castTo(flags, DataType::Int32), Combiner::Sum, 0);
}

/// Puts each of `values` whose flag is set at its place in a list of `length`.
static Tensor compact(Node &node, Tensor values, Tensor flags, Tensor places,
                      const Extent &length) {
  // The others all go to one place past the end.
  places = node.map({flags, places, node.sizes(length)}, [](Scalars s) {
    return select(s[0], s[1], s[2].castTo(s[1].getType()));
  });
  Tensor room = node.splat(0, values.type, length + 1);
  return node.slice(node.scatter(room, 0, places, values), 0, 0, length);
}

/// For each flag that is set, how many come before it.
static Tensor numberOnes(Node &node, Tensor flags) {
  return node.map(node.accumulate(node.castTo(flags, DataType::Int32), 0),
                  [](Scalars s) { return s[0] - 1; });
}

/// The row-major positions of the elements that are not 0. It folds with
/// `kept`, whose first tensor holds those elements.
static FailureOr<Tensor> findNonzero(Node &node, MutableArrayRef<Tensor> kept) {
  auto &selections = node.getScope().getState().lengths.memory.selections;
  if (failed(node.fold(kept)))
    return failure();
  if (Tensor known = selections.lookup(kept.front().value))
    return known;
  const Extent total = kept.front().getNumElements();
  SmallVector<Tensor> all(kept.begin(), kept.end());
  Tensor &flags = all.emplace_back(
      node.castTo(flattenAll(node, kept.front()), DataType::Bool));
  FailureOr<Extent> count =
      node.findLength(countOnes(node, flags), total.max(), all);
  if (failed(count))
    return failure();
  flags =
      compact(node, node.iota(total), flags, numberOnes(node, flags), *count);
  if (failed(node.fold(all)))
    return failure();
  return selections[kept.front().value] = all.back();
}

static LogicalResult convertNonZero(Node &node) {
  Tensor x = node.getInput();
  FailureOr<Tensor> positions = findNonzero(node, x);
  if (failed(positions))
    return failure();
  Tensor row = node.raiseRank(*positions, 2);
  // ONNX Runtime gives a scalar one coordinate.
  if (x.getRank() <= 1)
    return node.setOutput(row);
  Extents strides;
  for (const int64_t axis : llvm::seq(x.getRank()))
    strides.push_back(multiplyAll(x.getShape().drop_front(axis + 1)));
  return node.setMapOutput({row, node.alongAxis(node.sizes(strides), 0, 2),
                            node.alongAxis(node.sizes(x.getShape()), 0, 2)},
                           [](Scalars s) { return s[0] / s[1] % s[2]; });
}

/// With no attribute `axis`, the input is flattened.
static FailureOr<int64_t> readOptionalAxis(Node &node, Tensor &x) {
  if (node.hasAttribute("axis"))
    return node.resolveAxis(node.getInt("axis"), x.getRank());
  x = flattenAll(node, x);
  return 0;
}

static LogicalResult convertCompress(Node &node) {
  Tensor flags = node.getInput(1);
  if (flags.getRank() != 1)
    return node.fail("its condition has shape {0}, but must be a list",
                     formatList(flags.getShape()));
  FailureOr<Tensor> positions = findNonzero(node, flags);
  Tensor x = node.getInput();
  FailureOr<int64_t> axis = readOptionalAxis(node, x);
  if (failed(positions) || failed(axis))
    return failure();
  return node.setOutput(node.take(x, *axis, *positions));
}

/// For the rows `i` and `j` of a matrix, 0 if they are equal, and otherwise the
/// sign of row `i` less row `j` in the first column where they differ.
static Tensor compareRows(Node &node, Tensor matrix) {
  Tensor keys = node.map(matrix, [](Scalars s) { return getKey(s[0]); });
  const Extent rows = matrix.getShape()[0];
  const Extent columns = matrix.getShape()[1];
  Tensor verdicts = node.map(
      {node.reshape(keys, {rows, 1, columns}), keys, node.iota(columns)},
      [](Scalars s) {
        // A difference in an earlier column has a larger weight.
        Scalar weight = (maxElements - s[2]).castTo(DataType::Int32);
        return select(s[0] == s[1], 0, select(s[0] > s[1], weight, -weight));
      });
  if (columns == 1)
    return node.squeeze(verdicts, 2);
  return node.squeeze(
      node.add(node.map(node.reduce(verdicts, Combiner::Max, 2),
                        [](Scalars s) { return maximum(s[0], 0); }),
               node.map(node.reduce(verdicts, Combiner::Min, 2),
                        [](Scalars s) { return minimum(s[0], 0); })),
      2);
}

static LogicalResult convertUnique(Node &node) {
  const bool isSorted = node.getFlag("sorted", true);
  Tensor x = node.getInput();
  FailureOr<int64_t> axis = readOptionalAxis(node, x);
  if (failed(axis))
    return failure();
  const Extent total = x.getShape()[*axis];
  // Each use has a comparison of its own, which is then never stored.
  auto reduceOrder = [&](Combiner combiner, Tensor other,
                         TensorBuilder::Body body) {
    Tensor order =
        compareRows(node, node.flatten(node.moveAxis(x, *axis, 0), 1));
    return node.squeeze(
        node.reduce(node.map({order, other}, body), combiner, 1), 1);
  };
  Tensor firsts = reduceOrder(Combiner::Min, node.iota(total), [](Scalars s) {
    return select(s[0] == 0, s[1], maxElements);
  });
  Tensor isFirst = node.map({firsts, node.iota(total)},
                            [](Scalars s) { return s[0] == s[1]; });
  Tensor places =
      isSorted
          ? reduceOrder(Combiner::Sum, isFirst,
                        [](Scalars s) {
                          return ((s[0] > 0) & s[1]).castTo(DataType::Int64);
                        })
          : node.castTo(node.take(numberOnes(node, isFirst), 0, firsts),
                        DataType::Int64);
  std::array kept = {x, isFirst, places};
  FailureOr<Extent> count =
      node.findLength(countOnes(node, isFirst), total.max(), kept);
  if (failed(count))
    return failure();
  std::tie(x, isFirst, places) = std::tuple_cat(kept);

  Tensor indices = compact(node, node.iota(total), isFirst, places, *count);
  Tensor counts =
      node.scatter(node.splat(0, DataType::Int64, *count), 0, places,
                   node.splat(1, DataType::Int64, total), Combiner::Sum);
  const std::array outputs = {node.take(x, *axis, indices), indices, places,
                              counts};
  for (auto [index, output] :
       llvm::zip(llvm::seq(node.getNumOutputs()), outputs))
    (void)node.setOutput(output, index);
  return success();
}

/// Two lower edges and then two upper ones.
static Tensor findEdges(Node &node, Tensor boxes, bool isCentered) {
  Tensor first = node.slice(boxes, 2, 0, 2);
  Tensor second = node.slice(boxes, 2, 2, 2);
  auto find = [&](double side) {
    return node.map({first, second}, [&](Scalars s) {
      if (isCentered)
        return s[0] + (s[1] * (side / 2));
      return side < 0 ? minimum(s[0], s[1]) : maximum(s[0], s[1]);
    });
  };
  return node.concat({find(-1), find(1)}, 2);
}

static LogicalResult convertSuppression(Node &node) {
  const bool isCentered = node.getFlag("center_point_box");
  Tensor boxes = node.getInput(0);
  Tensor scores = node.getInput(1);
  ArrayRef<Extent> shape = scores.getShape();
  if (shape.size() != 3 || boxes.getRank() != 3 || boxes.getShape()[2] != 4 ||
      !mayMatch(boxes.getShape()[0], shape[0]) ||
      !mayMatch(boxes.getShape()[1], shape[2]))
    return node.fail("boxes of shape {0} do not fit scores of shape {1}",
                     formatList(boxes.getShape()), formatList(shape));
  if (llvm::any_of(node.getInputs().drop_front(2), [](Tensor limit) {
        return limit && limit.getNumElements() != 1;
      }))
    return node.fail("each of its limits must be one number");
  auto readLimit = [&](size_t index, DataType type, double fallback) {
    Tensor given = node.getInput(index);
    return given ? node.castTo(node.reshape(given, {}), type)
                 : node.splat(fallback, type);
  };
  Extents picks(shape);
  if (node.hasKnownLengths(2))
    picks[2] = minimum(
        maximum(node.getLengths(2).value_or(Extents{0}).front(), 0), shape[2]);

  // In a kernel of their own, so that the scores are stored, and can be judged.
  scores = node.castTo(scores, DataType::Float32);
  Tensor least = readLimit(4, DataType::Float32, -HUGE_VAL);
  Tensor keys = node.createKernel([&] {
    return node.map({scores, least}, [](Scalars s) {
      return select(s[0] > s[1], getKey(s[0]), INT32_MIN);
    });
  });
  boxes = node.broadcast(
      findEdges(node, node.castTo(boxes, DataType::Float32), isCentered),
      {shape[0], shape[2], 4});
  Tensor picked{
      nn::SuppressOp::create(node, nn::getTensorType(picks, node.getI32Type()),
                             boxes.value, keys.value,
                             readLimit(3, DataType::Float32, 0).value),
      DataType::Int32};
  std::array kept = {
      node.map({picked, node.iota(picks[2]), readLimit(2, DataType::Int64, 0)},
               [](Scalars s) { return (s[0] >= 0) & (s[1] < s[2]); }),
      picked};
  FailureOr<Tensor> positions = findNonzero(node, kept);
  if (failed(positions))
    return failure();
  Tensor column = node.alongAxis(*positions, 0, 2);
  return node.setMapOutput(
      {column,
       node.alongAxis(node.take(flattenAll(node, kept[1]), 0, column), 0, 2),
       node.iota(3), node.sizes(picks[2]), node.sizes(picks[1])},
      [](Scalars s) {
        Scalar row = s[0] / s[3];
        return select(s[2] == 2, s[1].castTo(DataType::Int64),
                      select(s[2] == 0, row / s[4], row % s[4]));
      });
}

std::vector<Converter> importer::getSelectionConverters() {
  using namespace operands;
  return {
      {"Compress", 9, {unrelated, boolean}, convertCompress},
      {"NonMaxSuppression",
       10,
       {real, real, maybe(indices), maybe(real), maybe(real)},
       convertSuppression},
      {"NonZero", 9, {anything}, convertNonZero},
      {"Unique",
       11,
       {number},
       convertUnique,
       "time grows with the square of the length"},
  };
}
