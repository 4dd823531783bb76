//===- Attention.cpp - Attention, a few rows of scores at a time ----------===//
//
// A block of rows is scored against all keys, turned into weights in place, and
// mixed with the values. Whole rows need no running maximum, so the softmax is
// the same as any other, and no result depends on the size of a block.
//
//===----------------------------------------------------------------------===//

#include "codegen/Contraction/PanelLoops.h"
#include "codegen/Kernels/AttentionProducts.h"
#include "codegen/Kernels/Materialize.h"
#include "codegen/Loops/VectorLoops.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::getShape;

Indices codegen::locateHead(Emitter &emitter, nn::MatMulOp product,
                            Value operand, const Index &head) {
  Indices batch = emitter.delinearize(head, getShape(product).drop_back(2));
  Indices start;
  for (auto [index, size] : llvm::zip(batch, getShape(operand).drop_back(2)))
    start.push_back(index.within(size));
  start.append(2, Index());
  return start;
}

/// Replaces the scores of `row`, which counts across all heads, with weights.
static void weighScores(nn::Attention attention, const Index &row,
                        Buffer scores, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  int64_t keys = getShape(attention.scores).back();
  auto supplyScore = [&](Value tensor, At at) -> std::optional<Lanes> {
    if (tensor != attention.scores)
      return std::nullopt;
    return emitter.load(scores, at.back());
  };
  Lanes normalizer = evaluator.withOverride(supplyScore)
                         .weighRow(attention.softmax,
                                   emitter.delinearize(
                                       row * keys, getShape(attention.softmax)),
                                   scores);

  auto supplyWeight = [&](Value tensor, At at) -> std::optional<Lanes> {
    if (tensor != attention.softmax)
      return std::nullopt;
    return emitter.load(scores, at.back()) * normalizer;
  };
  forEachVector(emitter, keys, evaluator.getLoopLanes(), [&](At key) {
    emitter.store(
        evaluator.withOverride(supplyWeight)
            .evaluateFlat(attention.mixture.getLhs(), row * keys + key[0]),
        scores, key[0]);
  });
}

/// Where `transpose` takes the element at `offset`.
static Index followTranspose(Emitter &emitter, nn::TransposeOp transpose,
                             const Index &offset) {
  Indices at = emitter.delinearize(offset, getShape(transpose.getInput()));
  return linearize(applyPermutation(at, transpose.getPermutation()),
                   getShape(transpose));
}

void codegen::emitAttention(Value tensor, nn::Attention attention,
                            nn::TransposeOp merge, Buffer destination,
                            Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  std::unique_ptr<AttentionProducts> products =
      evaluator.cachesFloats() ? createTiledProducts(attention, evaluator)
                               : createSlicedProducts(attention, evaluator);
  ArrayRef<int64_t> shape = getShape(attention.mixture);
  int64_t queries = shape.drop_back().back();
  int64_t width = shape.back();

  auto storeMixed = [&](const Index &firstRow, At at) {
    Lanes sum = emitter.load(products->mixed.buffer,
                             at[0] * products->mixed.stride + at[1]);
    Index offset = (firstRow + at[0]) * width + at[1];
    if (merge)
      offset = followTranspose(emitter, merge, offset);
    emitter.store(
        evaluator.evaluateGiven(tensor, offset, attention.mixture, sum),
        destination, offset);
  };
  auto emitBlock = [&](const Index &head, const Index &firstQuery) {
    Index firstRow = head * queries + firstQuery;
    products->score(head, firstQuery);
    emitter.loop(products->rows, [&](const Index &row) {
      weighScores(attention, firstRow + row,
                  emitter.advance(products->scores.buffer,
                                  row * products->scores.stride),
                  evaluator);
    });
    products->mix(head);
    forEachVector(emitter, {products->rows, width}, evaluator.getLoopLanes(),
                  [&](At at) { storeMixed(firstRow, at); });
  };
  // A head counts as an image, and a block as a band of one panel.
  ContractionShape heads;
  heads.batch = {llvm::product_of(shape.drop_back(2))};
  heads.outputChannels = width;
  PanelLoops(emitter, evaluator.getMemory().getPartition(tensor), heads,
             queries, products->rows, width)
      .forEachBand(
          [&](const Band &band) { emitBlock(band.batch[0], band.firstRow); },
          [&](const Band &band) { products->startHead(band.batch[0]); });
}
