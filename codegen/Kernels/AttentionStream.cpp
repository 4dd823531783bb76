//===- AttentionStream.cpp - Attention's products for one query -----------===//

#include "codegen/Kernels/AttentionProducts.h"
#include "codegen/Loops/Blocks.h"
#include "codegen/Loops/Combiners.h"
#include "codegen/Loops/VectorLoops.h"
#include "dialect/Posit/IR/PositOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::getShape;

/// Each has sums of its own in registers.
static constexpr int64_t maxHeads = 8;

/// How often the views on the way to `tensor` repeat each element.
static int64_t countRepeats(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (!op || !(nn::isRearrangement(op) || isa<nn::MapOp>(op)))
    return 1;
  Value source = op->getOperand(0);
  const int64_t own = isa<nn::SliceOp>(op) ? nn::countElements(tensor) /
                                                 nn::countElements(source)
                                           : 1;
  return std::max<int64_t>(own, 1) * countRepeats(source);
}

namespace {

/// The heads of a block ask for the same keys and values if they share them,
/// and the emitter then remembers what it has decoded.
class StreamedProducts : public AttentionProducts {
public:
  StreamedProducts(const nn::Attention &attention, Evaluator &evaluator);

  void score(const Index &head, const Index &firstRow, const Index &) override;
  void mix(const Index &head) override;

private:
  Lanes evaluateRight(nn::MatMulOp product, const Index &head,
                      const Index &step, const Index &column);

  nn::Attention attention;
  Evaluator &evaluator;
  Emitter &emitter;
  RowBlock queries;
};

} // namespace

StreamedProducts::StreamedProducts(const nn::Attention &attention,
                                   Evaluator &evaluator)
    : attention(attention), evaluator(evaluator),
      emitter(evaluator.getEmitter()) {
  nn::MatMulOp product = attention.scores;
  const Extent heads =
      mergeFixedAxes(nn::getExtents(product).drop_back(2)).back();
  const int64_t repeats = countRepeats(product.getRhs());
  spansHeads = true;
  rows = std::min(repeats, maxHeads);
  while (repeats % rows != 0 || !heads.divideExactly(rows))
    --rows;

  auto allocate = [&](Value tensor) {
    const int64_t stride = getShape(tensor).back();
    return RowBlock{evaluator.getMemory().allocateScratch(emitter.getF32Type(),
                                                          rows * stride),
                    stride};
  };
  queries = allocate(product.getLhs());
  scores = allocate(product);
  mixed = allocate(this->attention.mixture);
}

Lanes StreamedProducts::evaluateRight(nn::MatMulOp product, const Index &head,
                                      const Index &step, const Index &column) {
  Indices source = locateHead(emitter, product, product.getRhs(), head);
  source[nn::getInputChannelAxis(product)] = step;
  source[nn::getOutputChannelAxis(product)] = column;
  return evaluator.evaluate(product.getRhs(), source);
}

void StreamedProducts::score(const Index &head, const Index &firstRow,
                             const Index &) {
  nn::MatMulOp product = attention.scores;
  forEachVector(
      emitter, {rows, queries.stride}, evaluator.getLoopLanes(), [&](At at) {
        Indices source =
            locateHead(emitter, product, product.getLhs(), head + at[0]);
        source.end()[-2] = firstRow;
        source.back() = at[1];
        emitter.store(evaluator.evaluate(product.getLhs(), source),
                      queries.buffer, at[0] * queries.stride + at[1]);
      });

  const int64_t lanes = std::gcd(queries.stride, evaluator.getLoopLanes());
  emitter.loop(emitter.getDomain(product).back(), [&](const Index &key) {
    for (int64_t row : llvm::seq(rows)) {
      Lanes sums = emitter.constant(emitter.getF32Type(), 0);
      for (int64_t first = 0; first < queries.stride; first += lanes) {
        const Index step = emitter.getLaneNumber(lanes) + first;
        sums = emitter.load(queries.buffer, step + (row * queries.stride))
                   .fma(evaluateRight(product, head + row, step, key), sums);
      }
      emitter.store(combineLanes(emitter, nn::Combiner::Sum, sums),
                    scores.buffer, key + (row * scores.stride));
    }
  });
}

void StreamedProducts::mix(const Index &head) {
  nn::MatMulOp product = attention.mixture;
  const TileLimits limits = *emitter.getIsa().getFloatProduct().denseTile;
  const auto width = static_cast<int64_t>(
      limits.lanes *
      std::bit_floor<uint64_t>(std::max<int64_t>(limits.registers / rows, 1)));
  auto mixColumns = [&](const Index &first, int64_t count) {
    const Index columns = first + emitter.getLaneNumber(count);
    SmallVector<Buffer> sums;
    while (std::ssize(sums) < rows)
      sums.push_back(emitter.createVariable(
          emitter.constant(emitter.getF32Type(), 0).broadcast(count)));
    emitter.loop(
        emitter.getDomain(product.getLhs()).back(), [&](const Index &key) {
          for (auto [row, sum] : llvm::zip(llvm::seq(rows), sums))
            emitter.write(
                sum, emitter.load(scores.buffer, key + (row * scores.stride))
                         .fma(evaluateRight(product, head + row, key, columns),
                              emitter.read(sum)));
        });
    for (auto [row, sum] : llvm::zip(llvm::seq(rows), sums))
      emitter.store(emitter.read(sum), mixed.buffer,
                    columns + (row * mixed.stride));
  };
  forEachBlockAndTail(emitter, mixed.stride, width, mixColumns);
}

std::unique_ptr<AttentionProducts>
codegen::createStreamedProducts(const nn::Attention &attention,
                                Evaluator &evaluator) {
  return std::make_unique<StreamedProducts>(attention, evaluator);
}
