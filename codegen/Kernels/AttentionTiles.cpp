//===- AttentionTiles.cpp - Attention's products in f32 register tiles ----===//

#include "codegen/Contraction/RegisterTile.h"
#include "codegen/Elements/StoreLoops.h"
#include "codegen/Kernels/AttentionProducts.h"
#include "codegen/Loops/Blocks.h"
#include "codegen/Loops/VectorLoops.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::getShape;

/// Each row of a tile takes an address register.
static constexpr int64_t maxRows = 8;

namespace {
/// The right side of a product, decoded as [panel][step][column]. A panel is as
/// wide as a tile, and the last is padded with zeros to whole registers.
class DecodedMatrix {
public:
  DecodedMatrix(nn::MatMulOp product, Evaluator &evaluator);

  void decode(const Index &head);
  void multiply(RowBlock left, int64_t rows, RowBlock result);

  int64_t getPaddedColumns() const { return pad(columns.max()); }
  int64_t getMostRows() const {
    return std::min(limits.registers * limits.lanes / panelWidth, maxRows);
  }

private:
  int64_t pad(int64_t width) const {
    return llvm::divideCeilSigned(width, limits.lanes) * limits.lanes;
  }
  /// Gives each one's first column, the columns that exist, and its width.
  void
  forEachPanel(function_ref<void(const Index &, const Index &, int64_t)> body);

  nn::MatMulOp product;
  Evaluator &evaluator;
  Emitter &emitter;
  TileLimits limits;
  Index depth;
  Index columns;
  int64_t panelWidth;
  Buffer panels;
};

class TiledProducts : public AttentionProducts {
public:
  TiledProducts(const nn::Attention &attention, Evaluator &evaluator);

  void startHead(const Index &head) override {
    keys.decode(head);
    values.decode(head);
  }
  void score(const Index &head, const Index &firstRow,
             const Index &count) override;
  void mix(const Index &) override { values.multiply(scores, rows, mixed); }

private:
  nn::MatMulOp product;
  Evaluator &evaluator;
  DecodedMatrix keys;
  DecodedMatrix values;
  RowBlock queries;
};
} // namespace

DecodedMatrix::DecodedMatrix(nn::MatMulOp product, Evaluator &evaluator)
    : product(product), evaluator(evaluator), emitter(evaluator.getEmitter()),
      limits(*emitter.getIsa().getFloatProduct().denseTile),
      depth(emitter.getDomain(product.getLhs()).back()),
      columns(emitter.getDomain(product).back()),
      panelWidth(
          std::min(getPaddedColumns(), limits.rowRegisters * limits.lanes)),
      panels(evaluator.getMemory().allocateScratch(
          emitter.getF32Type(), depth.max() * getPaddedColumns())) {}

void DecodedMatrix::forEachPanel(
    function_ref<void(const Index &, const Index &, int64_t)> body) {
  if (columns.isConstant())
    return forEachBlockAndTail(emitter, columns.max(), panelWidth,
                               [&](const Index &first, int64_t width) {
                                 body(first, width, pad(width));
                               });
  // What is left of the whole panels goes a register at a time.
  const Index whole = emitter.floorDiv(columns, panelWidth);
  emitter.loop(whole, [&](const Index &panel) {
    body(panel * panelWidth, panelWidth, panelWidth);
  });
  const int64_t registers = panelWidth / limits.lanes;
  emitter.loop(whole * registers, emitter.ceilDiv(columns, limits.lanes),
               registers, [&](const Index &number) {
                 const Index first = number * limits.lanes;
                 body(first, emitter.clamp(columns - first, 0, limits.lanes),
                      limits.lanes);
               });
}

void DecodedMatrix::decode(const Index &head) {
  Indices source = locateHead(emitter, product, product.getRhs(), head);
  forEachPanel([&](const Index &first, const Index &width, int64_t stride) {
    Buffer panel = emitter.advance(panels, first * depth.max());
    // What the arena held may be subnormal, and slow to multiply.
    if (stride != width.min())
      emitter.loop(depth, [&](const Index &step) {
        emitter.store(emitter.constant(panel.elementType, 0), panel,
                      (step + 1) * stride - limits.lanes +
                          emitter.getLaneNumber(limits.lanes));
      });
    auto locate = [&](At at) { return at[0] * stride + at[1]; };
    auto compute = [&](At at) {
      source[nn::getInputChannelAxis(product)] = at[0];
      source[nn::getOutputChannelAxis(product)] = first + at[1];
      return evaluator.evaluate(product.getRhs(), source);
    };
    storeEach(emitter, evaluator.getMemory(), {depth, width},
              evaluator.getLoopLanes(), {panel, locate, compute});
  });
}

void DecodedMatrix::multiply(RowBlock left, int64_t rows, RowBlock result) {
  SmallVector<TileRow> starts;
  for (int64_t row : llvm::seq(rows))
    starts.push_back({left.buffer, row * left.stride});
  Index lane = emitter.getLaneNumber(limits.lanes);
  forEachPanel([&](const Index &first, const Index &, int64_t width) {
    RegisterTile tile(emitter,
                      {emitter.getIsa().getFloatProduct(), width, limits.lanes},
                      starts);
    Buffer panel = emitter.advance(panels, first * depth.max());
    emitter.loop(depth, [&](const Index &step) {
      tile.addSteps(step, 1, [&](int64_t) {
        SmallVector<Lanes> right;
        for (int64_t column = 0; column < width; column += limits.lanes)
          right.push_back(emitter.load(panel, step * width + lane + column));
        return right;
      });
    });
    int64_t registers = width / limits.lanes;
    for (auto [i, sum] :
         llvm::zip(llvm::seq(rows * registers), tile.readSums()))
      emitter.store(sum, result.buffer,
                    first + lane + (i / registers * result.stride) +
                        (i % registers * limits.lanes));
  });
}

TiledProducts::TiledProducts(const nn::Attention &attention,
                             Evaluator &evaluator)
    : product(attention.scores), evaluator(evaluator),
      keys(attention.scores, evaluator), values(attention.mixture, evaluator) {
  rows = balanceBlocks(getShape(product).drop_back().back(),
                       std::min(keys.getMostRows(), values.getMostRows()));
  auto allocate = [&](int64_t stride) {
    return RowBlock{evaluator.getMemory().allocateScratch(
                        evaluator.getEmitter().getF32Type(), rows * stride),
                    stride};
  };
  queries = allocate(getShape(product.getLhs()).back());
  scores = allocate(keys.getPaddedColumns());
  mixed = allocate(values.getPaddedColumns());
}

void TiledProducts::score(const Index &head, const Index &firstRow,
                          const Index &count) {
  Emitter &emitter = evaluator.getEmitter();
  Indices source = locateHead(emitter, product, product.getLhs(), head);
  nn::Shape extents = {rows, queries.stride};
  auto locate = [&](At at) { return linearize(at, extents); };
  auto compute = [&](At at) {
    source.end()[-2] = firstRow + at[0];
    source.back() = at[1];
    return evaluator.evaluate(product.getLhs(), source);
  };
  storeEach(emitter, evaluator.getMemory(),
            {count, emitter.getDomain(product.getLhs()).back()},
            evaluator.getLoopLanes(), {queries.buffer, locate, compute});
  fill(emitter, queries.buffer, count * queries.stride,
       (Index(rows) - count) * queries.stride, evaluator.getLoopLanes());
  keys.multiply(queries, rows, scores);
}

std::unique_ptr<AttentionProducts>
codegen::createTiledProducts(const nn::Attention &attention,
                             Evaluator &evaluator) {
  return std::make_unique<TiledProducts>(attention, evaluator);
}
