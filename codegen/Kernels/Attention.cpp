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

namespace {
/// Replaces a block of scores with weights.
class RowWeigher {
public:
  RowWeigher(nn::Attention attention, const AttentionProducts &products,
             Evaluator &evaluator);

  /// `firstRow` counts across all heads, and the rows are `step` apart.
  void weigh(const Index &firstRow, const Index &count, int64_t step);

  /// Completes what the weights of one of the block's rows were mixed into.
  Lanes finish(Lanes sum, const Index &row) {
    return normalizesLater() ? sum * emitter.load(statistics, row) : sum;
  }

private:
  /// A row has fewer results than keys.
  bool normalizesLater() {
    return statistics.pointer &&
           attention.mixture.getLhs() == attention.softmax;
  }
  Lanes stage(At at, Buffer scores);
  void normalize(At at, Buffer scores, Lanes normalizer);

  nn::Attention attention;
  const AttentionProducts &products;
  Evaluator &evaluator;
  Emitter &emitter;
  /// Each row's maximum, and then its normalizer. Storing would round a real.
  Buffer statistics;
};
} // namespace

RowWeigher::RowWeigher(nn::Attention attention,
                       const AttentionProducts &products, Evaluator &evaluator)
    : attention(std::move(attention)), products(products), evaluator(evaluator),
      emitter(evaluator.getEmitter()) {
  if (evaluator.cachesFloats())
    statistics = evaluator.getMemory().allocateScratch(emitter.getF32Type(),
                                                       products.rows);
}

Lanes RowWeigher::stage(At at, Buffer scores) {
  auto supplyScore = [&](Value tensor, At place) -> std::optional<Lanes> {
    if (tensor != attention.scores)
      return std::nullopt;
    return emitter.load(scores, place.back());
  };
  return evaluator.withOverride(supplyScore)
      .stageRow(attention.softmax, at, scores);
}

void RowWeigher::normalize(At at, Buffer scores, Lanes normalizer) {
  auto supplyWeight = [&](Value tensor, At place) -> std::optional<Lanes> {
    if (tensor != attention.softmax)
      return std::nullopt;
    return emitter.load(scores, place.back()) * normalizer;
  };
  ArrayRef<int64_t> shape = getShape(attention.softmax);
  forEachVector(emitter, emitter.getDomain(attention.scores).back(),
                evaluator.getLoopLanes(), [&](At key) {
                  emitter.store(
                      evaluator.withOverride(supplyWeight)
                          .evaluateFlat(attention.mixture.getLhs(),
                                        linearize(at, shape) + key[0]),
                      scores, key[0]);
                });
}

void RowWeigher::weigh(const Index &firstRow, const Index &count,
                       int64_t step) {
  ArrayRef<int64_t> shape = getShape(attention.softmax);
  auto forEachRow = [&](function_ref<void(const Index &, At, Buffer)> body) {
    emitter.loop(count, [&](const Index &row) {
      Buffer scores =
          emitter.advance(products.scores.buffer, row * products.scores.stride);
      body(row,
           emitter.delinearize((firstRow + row * step) * shape.back(), shape),
           scores);
    });
  };
  if (!statistics.pointer)
    return forEachRow([&](const Index &, At at, Buffer scores) {
      normalize(
          at, scores,
          evaluator.weighRow(attention.softmax, at, scores, stage(at, scores)));
    });
  // Each step of a row waits for the one before, so the rows take turns.
  forEachRow([&](const Index &row, At at, Buffer scores) {
    emitter.store(stage(at, scores), statistics, row);
  });
  forEachRow([&](const Index &row, At at, Buffer scores) {
    emitter.store(evaluator.weighRow(attention.softmax, at, scores,
                                     emitter.load(statistics, row)),
                  statistics, row);
  });
  if (!normalizesLater())
    forEachRow([&](const Index &row, At at, Buffer scores) {
      normalize(at, scores, emitter.load(statistics, row));
    });
}

/// Where `transpose` takes the element at `offset`.
static Index followTranspose(Emitter &emitter, nn::TransposeOp transpose,
                             const Index &offset) {
  Indices at = emitter.delinearize(offset, getShape(transpose.getInput()));
  return linearize(applyPermutation(at, transpose.getPermutation()),
                   getShape(transpose));
}

/// Stores `tensor` for so many queries of each head.
static void emitBlocks(Value tensor, nn::Attention attention,
                       nn::TransposeOp merge, Buffer destination,
                       Evaluator &evaluator, AttentionProducts &products,
                       const Extent &queries) {
  Emitter &emitter = evaluator.getEmitter();
  ArrayRef<Extent> shape = nn::getExtents(attention.mixture);
  const int64_t room = shape.drop_back().back().max();
  const int64_t width = shape.back().max();
  const int64_t step = products.spansHeads ? room : 1;

  RowWeigher weigher(attention, products, evaluator);
  auto storeMixed = [&](const Index &firstRow, At at) {
    Lanes sum = emitter.load(products.mixed.buffer,
                             at[0] * products.mixed.stride + at[1]);
    sum = weigher.finish(sum, at[0]);
    Index offset = (firstRow + at[0] * step) * width + at[1];
    if (merge)
      offset = followTranspose(emitter, merge, offset);
    emitter.store(
        evaluator.evaluateGiven(tensor, offset, attention.mixture, sum),
        destination, offset);
  };

  // A head counts as an image, and a block as a band of one panel.
  const int64_t together = products.spansHeads ? products.rows : 1;
  ContractionShape heads;
  heads.batchExtents = mergeFixedAxes(shape.drop_back(2));
  heads.batchExtents.back() = heads.batchExtents.back().floorDiv(together);
  heads.batch = getBounds(heads.batchExtents);
  heads.outputChannels = width;
  auto getHead = [&](const Band &band) {
    return linearize(band.batch, heads.batch) * together;
  };
  auto emitBlock = [&](const Band &band) {
    const Index count = band.rows * together;
    Index firstRow = getHead(band) * room + band.firstRow;
    products.score(getHead(band), band.firstRow, count);
    weigher.weigh(firstRow, count, step);
    products.mix(getHead(band));
    forEachVector(emitter, {count, emitter.getLength(shape.back())},
                  evaluator.getLoopLanes(),
                  [&](At at) { storeMixed(firstRow, at); });
  };
  PanelLoops(emitter, evaluator.getMemory().getPartition(tensor), heads,
             queries, products.rows / together, width)
      .forEachBand(emitBlock, [&](const Band &band) {
        products.startHead(getHead(band));
      });
}

void codegen::emitAttention(Value tensor, nn::Attention attention,
                            nn::TransposeOp merge, Buffer destination,
                            Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  const Extent queries = nn::getExtents(attention.mixture).drop_back().back();
  // Memory knows ops by their addresses, so none may be used twice.
  SmallVector<std::unique_ptr<AttentionProducts>> kept;
  auto emitWith = [&](std::unique_ptr<AttentionProducts> products,
                      const Extent &count) {
    emitBlocks(tensor, attention, merge, destination, evaluator, *products,
               count);
    kept.push_back(std::move(products));
  };
  auto emitMany = [&] {
    // More rows would save little decoding, and a short call would waste them.
    const int64_t mostRows = queries.isFixed() ? 64 : 8;
    emitWith(evaluator.cachesFloats()
                 ? createTiledProducts(attention, evaluator)
                 : createSlicedProducts(attention, evaluator, mostRows),
             queries);
  };
  auto emitOne = [&] {
    const bool hasFixedHeads =
        nn::getExtents(attention.scores.getLhs()).back().isFixed() &&
        nn::getExtents(attention.mixture).back().isFixed();
    emitWith(evaluator.cachesFloats() && hasFixedHeads
                 ? createStreamedProducts(attention, evaluator)
                 : createSlicedProducts(attention, evaluator, 1),
             1);
  };
  // Only where there is a cache is one query likely to have many keys.
  if (queries.isFixed() || queries.min() > 1 ||
      queries == nn::getExtents(attention.scores).back())
    return emitMany();
  emitter.ifElse(emitter.materialize(emitter.getLength(queries)).equals(1),
                 emitOne, emitMany);
}
