//===- Attention.cpp - Attention and rotary embeddings --------------------===//

#include "importer/Ops/Heads.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

/// Views an input by heads, whose number `attribute` gives if its rank is 3.
static FailureOr<Tensor> readHeads(Node &node, size_t index,
                                   StringRef attribute) {
  Tensor x = node.getInput(index);
  return splitHeads(node, x,
                    node.getInt(attribute, x.getRank() == 3
                                               ? std::nullopt
                                               : std::optional(0)));
}

/// Gives the first output the rank of the first input.
static LogicalResult setHeadsOutput(Node &node, Tensor y) {
  return node.setOutput(node.getInput().getRank() == 4 ? y
                                                       : joinHeads(node, y));
}

/// The keys or the values, after the past ones. Both are also an output.
static FailureOr<Tensor> readCache(Node &node, size_t index) {
  FailureOr<Tensor> current = readHeads(node, index, "kv_num_heads");
  if (failed(current))
    return failure();
  const bool isOutput = index < node.getNumOutputs();
  node.beginOutput(isOutput ? index : 0);
  FailureOr<Tensor> present =
      appendToPast(node, node.getInput(index + 3), *current);
  node.beginOutput(0);
  if (isOutput && succeeded(present))
    (void)node.setOutput(*present, index);
  return present;
}

static FailureOr<Tensor> applyMask(Node &node, Tensor scores, Tensor mask) {
  if (!isFloat(mask.type) && mask.type != DataType::Bool)
    mask = node.castTo(mask, DataType::Float32);
  const Extent keys = scores.getShape().back();
  const Extent covered = mask.getRank() == 0 ? keys : mask.getShape().back();
  // Exporters mean a mask of one key to broadcast, as it does in PyTorch.
  if (covered != 1 && (keys - covered).max() > 0) {
    mask = node.pad(mask, mask.getRank() - 1, 0, keys - covered,
                    node.splat(0, mask.type));
    scores = maskKeysFrom(node, scores, node.sizes(covered));
  } else if (covered != 1 && covered.isFixed() && !keys.isFixed()) {
    // A decoder reads its cache only as far as it is filled.
    mask = node.slice(mask, mask.getRank() - 1, 0, keys);
  }
  if (failed(node.requireBroadcast(mask, scores.getShape())))
    return failure();
  if (isFloat(mask.type))
    return node.add(scores, mask);
  return node.map({scores, mask},
                  [](Scalars s) { return select(s[1], s[0], -HUGE_VAL); });
}

static FailureOr<Tensor> applyMasks(Node &node, Tensor scores) {
  ArrayRef<Extent> shape = scores.getShape();
  if (failed(node.requireShape(6, shape[0])))
    return failure();
  Tensor filled = node.getInput(6);
  if (filled)
    filled = node.alongAxis(node.castTo(filled, DataType::Int64), 0, 4);
  if (node.getFlag("is_causal")) {
    // The queries follow the past keys, or are the last of the filled ones.
    Tensor pastKeys = node.getInput(4);
    Tensor before = node.sizes(pastKeys ? pastKeys.getShape()[2] : 0);
    if (filled && !pastKeys)
      before = node.add(filled, node.sizes(0 - shape[2]));
    scores = maskLaterKeys(node, scores, before);
  }
  if (filled)
    scores = maskKeysFrom(node, scores, filled);
  Tensor mask = node.getInput(3);
  return mask ? applyMask(node, scores, mask) : scores;
}

static LogicalResult convertAttention(Node &node) {
  // Softmax is always computed in f32.
  node.ignore({"softmax_precision"});
  if (static_cast<bool>(node.getInput(4)) !=
      static_cast<bool>(node.getInput(5)))
    return node.fail("past keys and past values must come together");
  FailureOr<Tensor> queries = readHeads(node, 0, "q_num_heads");
  FailureOr<Tensor> keys = readCache(node, 1);
  FailureOr<Tensor> values = readCache(node, 2);
  if (failed(queries) || failed(keys) || failed(values) ||
      failed(checkHeads(node, *queries, *keys, *values)))
    return failure();

  Tensor scores = computeScores(node, *queries, *keys, /*isZeroDefault=*/false);
  Tensor capped = capScores(node, scores);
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

static LogicalResult convertRotaryEmbedding(Node &node) {
  const Rotation how{node.getInput(1), node.getInput(2), node.getInput(3),
                     node.getInt("rotary_embedding_dim", 0),
                     node.getFlag("interleaved")};
  FailureOr<Tensor> x = readHeads(node, 0, "num_heads");
  if (succeeded(x))
    x = rotateHeads(node, *x, how);
  return failed(x) ? failure() : setHeadsOutput(node, *x);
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
