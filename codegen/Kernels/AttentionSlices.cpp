//===- AttentionSlices.cpp - Attention's products as small contractions ---===//

#include "codegen/Kernels/AttentionProducts.h"
#include "codegen/Loops/Blocks.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::getShape;

namespace {
class SlicedProducts : public AttentionProducts {
public:
  SlicedProducts(nn::Attention attention, Evaluator &evaluator,
                 int64_t mostRows);

  void score(const Index &head, const Index &firstRow, const Index &) override {
    multiply(attention.scores, head, firstRow, scores);
  }
  void mix(const Index &head) override {
    multiply(attention.mixture, head, 0, mixed);
  }

private:
  nn::SliceOp slice(Value operand, const Extent &height);
  void multiply(nn::MatMulOp product, const Index &head, const Index &firstRow,
                RowBlock result);

  nn::Attention attention;
  Evaluator &evaluator;
  /// Owns the ops of one block, which are no part of the kernel.
  Block block;
  ImplicitLocOpBuilder b;
};
} // namespace

SlicedProducts::SlicedProducts(nn::Attention attention, Evaluator &evaluator,
                               int64_t mostRows)
    : attention(attention), evaluator(evaluator),
      b(attention.mixture.getLoc(), attention.mixture.getContext()) {
  b.setInsertionPointToEnd(&block);
  ArrayRef<int64_t> shape = getShape(attention.scores);
  scores.stride = shape.back();
  mixed.stride = getShape(attention.mixture).back();

  // A block takes at most half the room that all scores would take as bytes.
  int64_t room = std::min(evaluator.getEmitter().getIsa().bandBytes,
                          nn::countElements(attention.scores) / 2);
  int64_t rowBytes = (scores.stride + mixed.stride) * int64_t{sizeof(float)};
  rows = balanceBlocks(shape.drop_back().back(),
                       std::clamp<int64_t>(room / rowBytes, 1, mostRows));
  for (RowBlock *each : {&scores, &mixed})
    each->buffer = evaluator.getMemory().allocateScratch(b.getF32Type(),
                                                         rows * each->stride);
}

/// The first `height` rows of the first matrix.
nn::SliceOp SlicedProducts::slice(Value operand, const Extent &height) {
  size_t rank = getShape(operand).size();
  Extents shape(rank - 2, 1);
  shape.append({height, nn::getExtents(operand).back()});
  return nn::SliceOp::create(b, nn::withExtents(operand, shape), operand,
                             nn::Shape(rank, 0), nn::Shape(rank, 1));
}

void SlicedProducts::multiply(nn::MatMulOp product, const Index &head,
                              const Index &firstRow, RowBlock result) {
  nn::SliceOp left = slice(product.getLhs(), rows);
  nn::SliceOp right = slice(
      product.getRhs(), nn::getExtents(product.getRhs()).drop_back().back());
  Extents shape(nn::getExtents(left));
  shape.back() = nn::getExtents(product).back();
  auto part = nn::MatMulOp::create(b, nn::withExtents(left, shape), left, right,
                                   Value(), product.getTransposed());

  Emitter &emitter = evaluator.getEmitter();
  Evaluator moved = evaluator;
  moved.moveSlice(right, locateHead(emitter, product, product.getRhs(), head));
  if (product == attention.mixture) {
    evaluator.getMemory().hold(left, scores.buffer);
  } else {
    Indices start = locateHead(emitter, product, product.getLhs(), head);
    start.end()[-2] = firstRow;
    moved.moveSlice(left, start);
  }
  evaluator.getArithmetic().contract(part, part, result.buffer, moved);
}

std::unique_ptr<AttentionProducts>
codegen::createSlicedProducts(nn::Attention attention, Evaluator &evaluator,
                              int64_t mostRows) {
  return std::make_unique<SlicedProducts>(std::move(attention), evaluator,
                                          mostRows);
}
