//===- ContribAttention.cpp - ONNX Runtime's forms of attention -----------===//

#include "importer/Fold/FoldSizes.h"
#include "importer/Ops/Formulas.h"
#include "importer/Ops/Heads.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

/// Queries, keys and values.
using Triple = std::array<Tensor, 3>;

/// Cuts the last axis into three parts of these lengths.
static FailureOr<Triple> cutInThree(Node &node, Tensor x,
                                    ArrayRef<int64_t> parts) {
  auto isInRange = [](int64_t part) { return part > 0 && part <= maxElements; };
  if (parts.size() != 3 || x.getRank() == 0 ||
      !llvm::all_of(parts, isInRange) ||
      x.getShape().back() != llvm::sum_of(parts))
    return node.fail("shape {0} does not hold queries, keys and values of {1}",
                     formatList(x.getShape()), formatList(parts));
  const int64_t last = x.getRank() - 1;
  return Triple{node.slice(x, last, 0, parts[0]),
                node.slice(x, last, parts[0], parts[1]),
                node.slice(x, last, parts[0] + parts[1], parts[2])};
}

static LogicalResult splitAll(Node &node, Triple &all, int64_t queryHeads,
                              int64_t sharedHeads) {
  for (auto [number, x] : llvm::enumerate(all)) {
    FailureOr<Tensor> heads =
        splitHeads(node, x, number == 0 ? queryHeads : sharedHeads);
    if (failed(heads))
      return failure();
    x = *heads;
  }
  return checkHeads(node, all[0], all[1], all[2]);
}

static void setOptionalOutput(Node &node, Tensor output, size_t index) {
  if (index < node.getNumOutputs())
    (void)node.setOutput(output, index);
}

static FailureOr<Tensor> addBias(Node &node, Tensor scores, Tensor bias) {
  if (!bias)
    return scores;
  if (failed(node.requireBroadcast(bias, scores.getShape())))
    return failure();
  return node.add(scores, bias);
}

static LogicalResult setMixedOutput(Node &node, Tensor scores, Tensor values) {
  return node.setOutput(
      joinHeads(node, multiplyByGroups(node, node.softmax(scores, 3), values,
                                       /*transposed=*/false)));
}

/// The mask has the number of keys of each sequence, or a 0 for each key that
/// is hidden, perhaps for each query too.
static FailureOr<Tensor> applyPadding(Node &node, Tensor scores, Tensor mask) {
  const float filter = node.getFloat("mask_filter_value", -10000);
  if (!mask)
    return scores;
  ArrayRef<Extent> shape = mask.getShape();
  if (shape.empty() || shape.size() > 3 || shape[0] != scores.getShape()[0])
    return node.fail("a mask of shape {0} is not supported", formatList(shape));
  if (shape.size() == 1)
    mask =
        node.map({node.iota(scores.getShape()[3]), node.alongAxis(mask, 0, 2)},
                 [](Scalars s) { return s[0] < s[1].castTo(DataType::Int64); });
  Extents spread(mask.getShape());
  spread.insert(spread.begin() + 1, 4 - spread.size(), 1);
  mask = node.reshape(mask, spread);
  if (failed(node.requireBroadcast(mask, scores.getShape())))
    return failure();
  return node.map({scores, mask}, [&](Scalars s) {
    return select(s[1] != 0, s[0], s[0] + filter);
  });
}

/// What Attention and MultiHeadAttention share. It leaves the present keys and
/// values in `all`.
static LogicalResult attend(Node &node, Triple &all, const Triple &past,
                            Tensor mask, Tensor bias) {
  const int64_t heads = node.getInt("num_heads");
  if (failed(splitAll(node, all, heads, heads)))
    return failure();
  for (size_t part : {1, 2}) {
    FailureOr<Tensor> present = appendToPast(node, past[part], all[part]);
    if (failed(present))
      return failure();
    all[part] = *present;
  }
  if (failed(checkHeads(node, all[0], all[1], all[2])))
    return failure();
  FailureOr<Tensor> scores = addBias(
      node, computeScores(node, all[0], all[1], /*isZeroDefault=*/true), bias);
  if (succeeded(scores))
    scores = applyPadding(node, *scores, mask);
  if (failed(scores))
    return failure();
  if (node.getFlag("unidirectional"))
    scores = maskLaterKeys(node, *scores,
                           node.sizes(past[1] ? past[1].getShape()[2] : 0));
  return setMixedOutput(node, *scores, all[2]);
}

static LogicalResult convertAttention(Node &node) {
  node.ignore({"rotary_embedding_dim"});
  if (node.getFlag("do_rotary") || node.getFlag("past_present_share_buffer"))
    return node.fail("'do_rotary' and a shared buffer are not supported");
  FailureOr<Tensor> packed =
      multiplyMatrices(node, node.getInput(0), node.getInput(1));
  if (succeeded(packed))
    packed = addBias(node, *packed, node.getInput(2));
  if (failed(packed) || failed(node.requireRank(*packed, 3)))
    return failure();
  FailureOr<Triple> all =
      cutInThree(node, *packed,
                 node.getInts("qkv_hidden_sizes")
                     .value_or(Shape(3, packed->getShape().back().max() / 3)));
  Triple past;
  if (Tensor both = node.getInput(4)) {
    if (both.getRank() != 5 || both.getShape()[0] != 2)
      return node.fail("its past has shape {0}, but must stack keys and values",
                       formatList(both.getShape()));
    for (int64_t part : {1, 2})
      past[part] = node.squeeze(node.slice(both, 0, part - 1, 1), 0);
  }
  if (failed(all) ||
      failed(attend(node, *all, past, node.getInput(3), node.getInput(5))))
    return failure();
  if (node.isOutputUsed(1) && (*all)[1].getShape() == (*all)[2].getShape())
    (void)node.setOutput(
        node.concat(
            {node.raiseRank((*all)[1], 5), node.raiseRank((*all)[2], 5)}, 0),
        1);
  return success();
}

static LogicalResult convertMultiHeadAttention(Node &node) {
  Triple all = {node.getInput(0), node.getInput(1), node.getInput(2)};
  if (Tensor bias = node.getInput(3)) {
    const int64_t hidden =
        all[0].getRank() == 3 ? all[0].getShape()[2].max() : 0;
    FailureOr<Triple> biases = cutInThree(
        node, bias,
        {hidden, hidden, bias.getNumElements().max() - (2 * hidden)});
    if (failed(biases))
      return failure();
    // Keys and values that come by heads have had their bias.
    for (auto [x, own] : llvm::zip(all, *biases)) {
      FailureOr<Tensor> sum =
          addBias(node, x, x.getRank() == 3 ? own : Tensor());
      if (failed(sum))
        return failure();
      x = *sum;
    }
  }
  if (failed(attend(node, all, {Tensor(), node.getInput(6), node.getInput(7)},
                    node.getInput(4), node.getInput(5))))
    return failure();
  for (size_t part : {1, 2})
    setOptionalOutput(node, all[part], part);
  return success();
}

/// Where sequences may have padding, each writes at a position of its own.
static Tensor writeAfter(Node &node, Tensor past, Tensor current, Tensor first,
                         const Extent &total) {
  past = node.pad(past, 2, 0, maximum(total - past.getShape()[2], 0),
                  node.splat(0, past.type));
  Tensor places = node.add(node.positions(current.getShape()[2], 2, 4), first);
  return {nn::ScatterOp::create(node, past.value.getType(), current.value,
                                past.value, places.value, nn::CombinerAttr(),
                                2),
          past.type};
}

static FailureOr<Triple> readGroups(Node &node) {
  const int64_t heads = node.getInt("num_heads");
  const int64_t groups = node.getInt("kv_num_heads");
  if (std::min(heads, groups) < 1 || std::max(heads, groups) > maxElements)
    return node.fail("its numbers of heads are out of range");
  FailureOr<Triple> all =
      Triple{node.getInput(0), node.getInput(1), node.getInput(2)};
  if (failed(node.requireRank(node.getInput(), 3)))
    return failure();
  if (!node.getInput(1) || !node.getInput(2)) {
    const int64_t size =
        node.getInput().getShape()[2].max() / (heads + (2 * groups));
    all = cutInThree(node, node.getInput(),
                     {heads * size, groups * size, groups * size});
  }
  if (failed(all) || failed(splitAll(node, *all, heads, groups)))
    return failure();
  return all;
}

static LogicalResult convertGroupQueryAttention(Node &node) {
  enum Input : uint8_t {
    PastKeys = 3,
    LastKeys = 5,
    Total,
    Cosines,
    Sines,
    Positions,
    Bias
  };
  if (node.getInt("smooth_softmax", 0) == 1)
    return node.fail("'smooth_softmax' is not supported");
  FailureOr<Triple> all = readGroups(node);
  const std::optional<Extents> totals = node.getLengths(Total);
  if (failed(all) || !totals)
    return failure();
  ArrayRef<Extent> shape = all->front().getShape();
  if (totals->size() != 1 ||
      node.getInput(LastKeys).getNumElements() != shape[0])
    return node.fail("it needs a length for each sequence, and one total");
  const Extent total = totals->front();

  // A first prompt starts at 0, even if it has padding at its end.
  Tensor first =
      node.map({node.alongAxis(node.getInput(LastKeys), 0, 4),
                node.sizes(shape[2]), node.sizes(total)},
               [](Scalars s) {
                 return select(s[1] == s[2], s[1] * 0,
                               s[0].castTo(DataType::Int64) + 1 - s[1]);
               });
  const bool isDense =
      findSizes(node.getInput(LastKeys).value) == Extents{total - 1};
  if (isDense)
    first = node.raiseRank(node.sizes(total - shape[2]), 4);

  const bool isInterleaved = node.getFlag("rotary_interleaved");
  if (node.getFlag("do_rotary")) {
    Tensor cosines = node.getInput(Cosines);
    if (!cosines || !node.getInput(Sines) || cosines.getRank() != 2)
      return node.fail("'do_rotary' needs tables of cosines and sines");
    Tensor positions = node.getInput(Positions);
    if (!positions)
      positions = node.add(node.alongAxis(first, 0, 2), node.iota(shape[2]));
    for (size_t part : {0, 1}) {
      FailureOr<Tensor> turned =
          rotateHeads(node, (*all)[part],
                      {cosines, node.getInput(Sines), positions,
                       2 * cosines.getShape()[1].max(), isInterleaved});
      if (failed(turned))
        return failure();
      (*all)[part] = *turned;
    }
  }

  for (size_t part : {1, 2}) {
    Tensor past = node.getInput(PastKeys + part - 1);
    node.beginOutput(part < node.getNumOutputs() ? part : 0);
    FailureOr<Tensor> present = appendToPast(node, past, (*all)[part]);
    if (failed(present))
      return failure();
    if (past && (!isDense || present->getShape()[2] != total))
      present = writeAfter(node, past, (*all)[part], first, total);
    setOptionalOutput(node, (*all)[part] = *present, part);
  }
  node.beginOutput(0);

  auto [queries, keys, values] = *all;
  if (failed(checkHeads(node, queries, keys, values)))
    return failure();
  FailureOr<Tensor> scores =
      addBias(node,
              capScores(node, computeScores(node, queries, keys,
                                            /*isZeroDefault=*/true)),
              node.getInput(Bias));
  if (failed(scores))
    return failure();
  scores = maskLaterKeys(node, *scores, first);
  if (const int64_t window = node.getInt("local_window_size", -1); window >= 0)
    scores =
        node.map({*scores, node.iota(keys.getShape()[2]),
                  node.positions(shape[2], 2, 4), first},
                 [&](Scalars s) {
                   return select(s[2] + s[3] - s[1] < s[1].getInteger(window),
                                 s[0], -HUGE_VAL);
                 });
  return setMixedOutput(node, *scores, values);
}

static LogicalResult convertRotaryEmbedding(Node &node) {
  Tensor x = node.getInput();
  Tensor cosines = node.getInput(2);
  if (failed(node.requireRank(x, 3)) || failed(node.requireRank(cosines, 2)))
    return failure();
  if (node.getFlag("is_packed_batching") || node.getFloat("scale", 1) != 1)
    return node.fail("packed batches and a scale are not supported");
  // With no count of heads, the tables span a whole head.
  const int64_t rotated = 2 * cosines.getShape()[1].max();
  int64_t heads = node.getInt("num_heads", 0);
  if (heads == 0 && rotated != 0)
    heads = x.getShape()[2].max() / rotated;
  FailureOr<Tensor> y = splitHeads(node, x, heads);
  if (failed(y))
    return failure();
  // One number is the position of the first token.
  Tensor positions = node.castTo(node.getInput(1), DataType::Int64);
  if (positions.getRank() < 2 && positions.getNumElements() == 1)
    positions = node.add(positions, node.iota(y->getShape()[2]));
  y = rotateHeads(node, *y,
                  {cosines, node.getInput(3), positions,
                   node.getInt("rotary_embedding_dim", 0),
                   node.getFlag("interleaved")});
  if (failed(y))
    return failure();
  return node.setOutput(x.getRank() == 4 ? *y : joinHeads(node, *y));
}

std::vector<Converter> importer::getContribAttentionConverters() {
  using namespace operands;
  const Operand floats = maybe(real);
  return {
      {"Attention",
       1,
       {real, real, floats, maybe(indices), floats, floats},
       convertAttention,
       "no rotation or shared buffer",
       contribDomain},
      {"GroupQueryAttention",
       1,
       {real, floats, floats, floats, floats, indices, indices, floats, floats,
        maybe(indices), floats},
       convertGroupQueryAttention,
       "constant total length; no sinks or quantized cache",
       contribDomain},
      {"MultiHeadAttention",
       1,
       {real, real, real, floats, maybe(indices), floats, floats, floats},
       convertMultiHeadAttention,
       "no packed inputs or shared buffer",
       contribDomain},
      {"RotaryEmbedding",
       1,
       {real, indices, real, real},
       convertRotaryEmbedding,
       "no packed batches",
       contribDomain},
  };
}
