//===- AttentionProducts.h - The two products of attention ----------------===//

#ifndef PQ_CODEGEN_KERNELS_ATTENTIONPRODUCTS_H
#define PQ_CODEGEN_KERNELS_ATTENTIONPRODUCTS_H

#include "codegen/Elements/Evaluator.h"
#include "dialect/NN/IR/Attention.h"

namespace pq::codegen {

/// Rows of f32 in scratch memory.
struct RowBlock {
  Buffer buffer;
  int64_t stride = 0;
};

/// Multiplies a block of one head's rows at a time. A head is any one of the
/// products' batch, counted in row-major order.
class AttentionProducts {
public:
  virtual ~AttentionProducts() = default;

  /// Comes before the head's blocks.
  virtual void startHead(const Index &head) {}
  /// Fills `scores`. Only the first `count` of the block's rows exist.
  virtual void score(const Index &head, const Index &firstRow,
                     const Index &count) = 0;
  /// Fills `mixed`, from the weights that have replaced the scores.
  virtual void mix(const Index &head) = 0;

  /// The rows of a block.
  int64_t rows = 0;
  /// Whether they are one query of so many heads, in place of queries of one.
  bool spansHeads = false;
  RowBlock scores;
  RowBlock mixed;
};

/// Decodes a head's keys and values once, and sums f32 tiles in registers.
std::unique_ptr<AttentionProducts>
createTiledProducts(const nn::Attention &attention, Evaluator &evaluator);

/// Makes each block an ordinary contraction, so that it has the target's own
/// arithmetic, and needs no room for a whole head.
std::unique_ptr<AttentionProducts> createSlicedProducts(nn::Attention attention,
                                                        Evaluator &evaluator,
                                                        int64_t mostRows);

/// For one query, as in generating a token. It reads each key and value once,
/// for all the heads that share it, and keeps no copy.
std::unique_ptr<AttentionProducts>
createStreamedProducts(const nn::Attention &attention, Evaluator &evaluator);

/// Where the matrix of `head` starts in an operand of `product`.
Indices locateHead(Emitter &emitter, nn::MatMulOp product, mlir::Value operand,
                   const Index &head);

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_ATTENTIONPRODUCTS_H
