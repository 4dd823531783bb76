//===- Heads.cpp - What the forms of attention share ----------------------===//

#include "importer/Ops/Heads.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

FailureOr<Tensor> importer::splitHeads(Node &node, Tensor x, int64_t heads) {
  ArrayRef<Extent> shape = x.getShape();
  if (shape.size() == 4)
    return x;
  if (shape.size() != 3)
    return node.fail("an input has shape {0}, but needs rank 3 or 4",
                     formatList(shape));
  const int64_t hidden = node.requireFixed(shape[2]);
  if (heads < 1 || hidden % heads != 0)
    return node.fail("a hidden size of {0} cannot form {1} heads", hidden,
                     heads);
  return node.moveAxis(node.splitAxis(x, 2, {heads, hidden / heads}), 2, 1);
}

Tensor importer::joinHeads(Node &node, Tensor x) {
  return node.mergeAxes(node.moveAxis(x, 1, 2), 2);
}

LogicalResult importer::checkHeads(Node &node, Tensor queries, Tensor keys,
                                   Tensor values) {
  ArrayRef<Extent> q = queries.getShape();
  ArrayRef<Extent> k = keys.getShape();
  if (q[0] != k[0] || q[3] != k[3] || !q[1].divideExactly(k[1]) ||
      k.drop_back() != values.getShape().drop_back())
    return node.fail("queries {0}, keys {1} and values {2} do not fit together",
                     formatList(q), formatList(k),
                     formatList(values.getShape()));
  return success();
}

FailureOr<Tensor> importer::appendToPast(Node &node, Tensor past,
                                         Tensor current) {
  if (!past)
    return current;
  Extents expected(current.getShape());
  if (past.getRank() == 4)
    expected[2] = past.getShape()[2];
  if (past.getShape() != ArrayRef<Extent>(expected))
    return node.fail("a past input has shape {0}, but must have shape {1}",
                     formatList(past.getShape()), formatList(expected));
  return node.concat({past, current}, 2);
}

Tensor importer::multiplyByGroups(Node &node, Tensor x, Tensor shared,
                                  bool transposed) {
  ArrayRef<Extent> shape = x.getShape();
  const Extent groups = shared.getShape()[1];
  const Extent members = *shape[1].divideExactly(groups);
  // A view repeats the heads at no cost in memory.
  if (!shape[2].isFixed())
    return node.matmul(x, node.repeat(shared, 1, 1, members), transposed);
  // A group's rows are stacked, so that its keys are decoded just once.
  Tensor stacked =
      node.reshape(x, {shape[0], groups, members * shape[2], shape[3]});
  Tensor product = node.matmul(stacked, shared, transposed);
  return node.reshape(product,
                      {shape[0], shape[1], shape[2], product.getShape()[3]});
}

Tensor importer::computeScores(Node &node, Tensor queries, Tensor keys,
                               bool isZeroDefault) {
  const float usual =
      1 / std::sqrt(static_cast<float>(node.requireFixed(keys.getShape()[3])));
  const float scale = node.getFloat("scale", usual);
  return node.scale(multiplyByGroups(node, queries, keys, /*transposed=*/true),
                    scale == 0 && isZeroDefault ? usual : scale);
}

Tensor importer::capScores(Node &node, Tensor scores) {
  const float cap = node.getFloat("softcap", 0);
  return node.map(scores, [&](Scalars s) {
    return cap > 0 ? cap * tanh(s[0] / cap) : s[0];
  });
}

Tensor importer::maskKeysFrom(Node &node, Tensor scores, Tensor ends) {
  return node.map(
      {scores, node.iota(scores.getShape().back()), ends}, [](Scalars s) {
        return select(s[1] < s[2].castTo(DataType::Int64), s[0], -HUGE_VAL);
      });
}

Tensor importer::maskLaterKeys(Node &node, Tensor scores, Tensor first) {
  return maskKeysFrom(
      node, scores,
      node.map({node.positions(scores.getShape()[2], 2, 4), first},
               [](Scalars s) { return s[0] + s[1] + 1; }));
}

/// The cosines or the sines for each token, as (batch, 1, sequence, pairs).
static FailureOr<Tensor> readRotations(Node &node, Tensor table, Tensor ids,
                                       Tensor x, int64_t pairs) {
  table = node.enter(table.value, x.type);
  if (ids) {
    if (table.getRank() != 2 || table.getShape()[1] != pairs)
      return node.fail("a table of rotations has shape {0}, but needs {1} "
                       "columns",
                       formatList(table.getShape()), pairs);
    table = node.splitAxis(node.take(table, 0, ids), 0, ids.getShape());
  }
  if (failed(node.requireBroadcast(table,
                                   {x.getShape()[0], x.getShape()[2], pairs})))
    return failure();
  table = node.raiseRank(table, 3);
  return node.splitAxis(table, 0, {table.getShape()[0], 1});
}

FailureOr<Tensor> importer::rotateHeads(Node &node, Tensor x,
                                        const Rotation &how) {
  const int64_t size = node.requireFixed(x.getShape()[3]);
  const int64_t rotated = how.rotated == 0 ? size : how.rotated;
  if (rotated < 0 || rotated > size || rotated % 2 != 0)
    return node.fail("{0} of a head's {1} elements cannot be rotated in pairs",
                     rotated, size);
  FailureOr<Tensor> cosines =
      readRotations(node, how.cosines, how.positions, x, rotated / 2);
  FailureOr<Tensor> sines =
      readRotations(node, how.sines, how.positions, x, rotated / 2);
  if (failed(cosines) || failed(sines))
    return failure();

  // The two members of a pair get an axis of their own.
  int64_t member = how.isInterleaved ? 4 : 3;
  auto arrange = [&](Tensor tensor, int64_t members) {
    const Extent count = tensor.getShape()[3].floorDiv(members);
    return node.splitAxis(tensor, 3,
                          how.isInterleaved ? Extents{count, members}
                                            : Extents{members, count});
  };
  Tensor paired = arrange(node.slice(x, 3, 0, rotated), 2);
  Tensor turned =
      node.map({paired, arrange(*cosines, 1), node.reverse(paired, member),
                arrange(*sines, 1), node.positions(2, member, 5)},
               [](Scalars s) {
                 return (s[0] * s[1]) + (s[2] * select(s[4] == 0, -s[3], s[3]));
               });
  Tensor rest = node.slice(x, 3, rotated, size - rotated);
  return node.concat({node.mergeAxes(turned, 3), rest}, 3);
}
