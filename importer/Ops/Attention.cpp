//===- Attention.cpp - Attention and rotary embeddings --------------------===//

#include "importer/Convert/Node.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

// Both ops work on tensors of shape (batch, heads, sequence, head size).

static constexpr double masked = -std::numeric_limits<double>::infinity();

/// Views an input of rank 3 by heads, whose number `attribute` gives.
static FailureOr<Tensor> splitHeads(Node &node, Tensor x, StringRef attribute) {
  ArrayRef<int64_t> shape = x.getShape();
  if (shape.size() == 4) {
    node.ignore(attribute);
    return x;
  }
  if (shape.size() != 3)
    return node.fail("an input has shape {0}, but needs rank 3 or 4",
                     formatList(shape));
  int64_t heads = node.getInt(attribute);
  if (heads < 1 || shape[2] % heads != 0)
    return node.fail("a hidden size of {0} cannot form {1} heads", shape[2],
                     heads);
  return node.moveAxis(node.splitAxis(x, 2, {heads, shape[2] / heads}), 2, 1);
}

/// Gives the first output the rank of the first input.
static LogicalResult setHeadsOutput(Node &node, Tensor y) {
  return node.setOutput(node.getInput().getRank() == 4
                            ? y
                            : node.mergeAxes(node.moveAxis(y, 1, 2), 2));
}

/// The keys or the values, after the past ones. Both are also an output.
static FailureOr<Tensor> readCache(Node &node, size_t index) {
  FailureOr<Tensor> current =
      splitHeads(node, node.getInput(index), "kv_num_heads");
  if (failed(current))
    return failure();
  Tensor present = *current;
  bool isOutput = index < node.getNumOutputs();
  if (Tensor past = node.getInput(index + 3)) {
    Shape expected(present.getShape());
    if (past.getRank() == 4)
      expected[2] = past.getShape()[2];
    if (failed(node.requireShape(index + 3, expected)))
      return failure();
    node.beginOutput(isOutput ? index : 0);
    present = node.concat({past, present}, 2);
    node.beginOutput(0);
  }
  if (isOutput)
    (void)node.setOutput(present, index);
  return present;
}

/// Masks the keys from `ends` on, which broadcasts to the scores.
static Tensor maskKeysFrom(Node &node, Tensor scores, Tensor ends) {
  return node.map(
      {scores, node.iota(scores.getShape().back()), ends}, [](Scalars s) {
        return select(s[1] < s[2].castTo(DataType::Int64), s[0], masked);
      });
}

static FailureOr<Tensor> applyMask(Node &node, Tensor scores, Tensor mask) {
  if (!isFloat(mask.type) && mask.type != DataType::Bool)
    mask = node.castTo(mask, DataType::Float32);
  int64_t keys = scores.getShape().back();
  int64_t covered = mask.getRank() == 0 ? keys : mask.getShape().back();
  // Exporters mean a mask of one key to broadcast, as it does in PyTorch.
  if (covered < keys && covered != 1) {
    mask = node.pad(mask, mask.getRank() - 1, 0, keys - covered,
                    node.splat(0, mask.type));
    scores = maskKeysFrom(node, scores, node.integers(covered));
  }
  if (failed(node.requireBroadcast(mask, scores.getShape())))
    return failure();
  if (isFloat(mask.type))
    return node.add(scores, mask);
  return node.map({scores, mask},
                  [](Scalars s) { return select(s[1], s[0], masked); });
}

static FailureOr<Tensor> applyMasks(Node &node, Tensor scores) {
  ArrayRef<int64_t> shape = scores.getShape();
  if (failed(node.requireShape(6, shape[0])))
    return failure();
  Tensor filled = node.getInput(6);
  if (filled)
    filled = node.alongAxis(node.castTo(filled, DataType::Int64), 0, 4);
  if (node.getFlag("is_causal")) {
    // The queries follow the past keys, or are the last of the filled ones.
    Tensor pastKeys = node.getInput(4);
    Tensor before = node.integers(pastKeys ? pastKeys.getShape()[2] : 0);
    if (filled && !pastKeys)
      before = node.add(filled, node.integers(-shape[2]));
    scores = maskKeysFrom(node, scores,
                          node.map({node.positions(shape[2], 2, 4), before},
                                   [](Scalars s) { return s[0] + s[1] + 1; }));
  }
  if (filled)
    scores = maskKeysFrom(node, scores, filled);
  Tensor mask = node.getInput(3);
  return mask ? applyMask(node, scores, mask) : scores;
}

/// Multiplies each head of `x` by the head of `shared` that its group uses. A
/// group's rows are stacked, so that nothing is repeated.
static Tensor multiplyByGroups(Node &node, Tensor x, Tensor shared,
                               bool transposed) {
  ArrayRef<int64_t> shape = x.getShape();
  int64_t groups = shared.getShape()[1];
  Tensor stacked = node.reshape(
      x, {shape[0], groups, shape[1] / groups * shape[2], shape[3]});
  Tensor product = node.matmul(stacked, shared, transposed);
  return node.reshape(product,
                      {shape[0], shape[1], shape[2], product.getShape()[3]});
}

static LogicalResult convertAttention(Node &node) {
  // Softmax is always computed in f32.
  node.ignore({"softmax_precision"});
  if (static_cast<bool>(node.getInput(4)) !=
      static_cast<bool>(node.getInput(5)))
    return node.fail("past keys and past values must come together");
  FailureOr<Tensor> queries = splitHeads(node, node.getInput(), "q_num_heads");
  FailureOr<Tensor> keys = readCache(node, 1);
  FailureOr<Tensor> values = readCache(node, 2);
  if (failed(queries) || failed(keys) || failed(values))
    return failure();
  ArrayRef<int64_t> q = queries->getShape();
  ArrayRef<int64_t> k = keys->getShape();
  if (q[0] != k[0] || q[3] != k[3] || k[1] == 0 || q[1] % k[1] != 0 ||
      k.drop_back() != values->getShape().drop_back())
    return node.fail("queries {0}, keys {1} and values {2} do not fit together",
                     formatList(q), formatList(k),
                     formatList(values->getShape()));

  float scale = node.getFloat("scale", 1 / std::sqrt(static_cast<float>(q[3])));
  Tensor scores = node.scale(
      multiplyByGroups(node, *queries, *keys, /*transposed=*/true), scale);
  float cap = node.getFloat("softcap", 0);
  Tensor capped = node.map(scores, [&](Scalars s) {
    return cap > 0 ? cap * tanh(s[0] / cap) : s[0];
  });
  FailureOr<Tensor> biased = applyMasks(node, capped);
  if (failed(biased))
    return failure();
  Tensor weights = node.softmax(*biased, 3);

  std::array stages = {scores, capped, *biased, weights};
  int64_t stage = node.getInt("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages))
    return node.fail("attribute 'qk_matmul_output_mode' must be from 0 to 3");
  if (node.getNumOutputs() > 3)
    (void)node.setOutput(stages[stage], 3);
  return setHeadsOutput(
      node, multiplyByGroups(node, weights, *values, /*transposed=*/false));
}

/// The cosines or the sines for each token, as (batch, 1, sequence, pairs).
static FailureOr<Tensor> readRotations(Node &node, size_t index,
                                       ArrayRef<int64_t> tokens,
                                       int64_t pairs) {
  Tensor table = node.enter(node.getInput(index).value, node.getInput().type);
  if (Tensor ids = node.getInput(3)) {
    if (failed(node.requireRank(table, 2)) ||
        failed(node.requireShape(index, {table.getShape()[0], pairs})))
      return failure();
    table = node.splitAxis(node.take(table, 0, ids), 0, ids.getShape());
  }
  Shape full = {tokens[0], tokens[2], pairs};
  if (failed(node.requireBroadcast(table, full)))
    return failure();
  table = node.raiseRank(table, 3);
  return node.splitAxis(table, 0, {table.getShape()[0], 1});
}

static LogicalResult convertRotaryEmbedding(Node &node) {
  bool isInterleaved = node.getFlag("interleaved");
  FailureOr<Tensor> x = splitHeads(node, node.getInput(), "num_heads");
  if (failed(x))
    return failure();
  int64_t size = x->getShape()[3];
  int64_t rotated = node.getInt("rotary_embedding_dim", 0);
  if (rotated == 0)
    rotated = size;
  if (rotated < 0 || rotated > size || rotated % 2 != 0)
    return node.fail("{0} of a head's {1} elements cannot be rotated in pairs",
                     rotated, size);
  int64_t pairs = rotated / 2;
  FailureOr<Tensor> cosines = readRotations(node, 1, x->getShape(), pairs);
  FailureOr<Tensor> sines = readRotations(node, 2, x->getShape(), pairs);
  if (failed(cosines) || failed(sines))
    return failure();

  // The two members of a pair get an axis of their own.
  int64_t member = isInterleaved ? 4 : 3;
  auto arrange = [&](Tensor tensor, int64_t members) {
    int64_t count = tensor.getShape()[3] / members;
    return node.splitAxis(tensor, 3,
                          isInterleaved ? Shape{count, members}
                                        : Shape{members, count});
  };
  Tensor paired = arrange(node.slice(*x, 3, 0, rotated), 2);
  Tensor turned =
      node.map({paired, arrange(*cosines, 1), node.reverse(paired, member),
                arrange(*sines, 1), node.positions(2, member, 5)},
               [](Scalars s) {
                 return (s[0] * s[1]) + (s[2] * select(s[4] == 0, -s[3], s[3]));
               });
  Tensor rest = node.slice(*x, 3, rotated, size - rotated);
  return setHeadsOutput(node,
                        node.concat({node.mergeAxes(turned, 3), rest}, 3));
}

std::vector<Converter> importer::getAttentionConverters() {
  using namespace operands;
  return {
      {"Attention",
       23,
       {real, real, real, maybe(unrelated), maybe(real), maybe(real)},
       convertAttention},
      {"Attention",
       24,
       {real, real, real, maybe(unrelated), maybe(real), maybe(real),
        maybe(indices)},
       convertAttention},
      {"RotaryEmbedding",
       23,
       {real, real, real, maybe(indices)},
       convertRotaryEmbedding},
  };
}
