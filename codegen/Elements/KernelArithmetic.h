//===- KernelArithmetic.h - What differs between the arithmetics ----------===//

#ifndef PQ_CODEGEN_ELEMENTS_KERNELARITHMETIC_H
#define PQ_CODEGEN_ELEMENTS_KERNELARITHMETIC_H

#include "codegen/Loops/Combiners.h"
#include "codegen/Loops/Emitter.h"
#include "dialect/NN/IR/NNOps.h"

namespace pq::codegen {

class Evaluator;

/// Emits the value that a reduction takes at one position of its input.
using GetElement = llvm::function_ref<Lanes(At)>;

/// The elements that one result combines. They may be visited more than once.
struct Reduction {
  /// At most this many.
  int64_t count;
  std::function<Lanes(Combination, mlir::Type, GetElement)> fold;
  /// Their index along the last axis, if they all have the same.
  std::optional<Index> channel;
  /// Whether every target visits them in the same order.
  bool isOrdered;
};

/// Kernels are written once, in f32 ops. They ask this object for whatever is
/// done otherwise in floats, in software posits and on posit hardware.
class KernelArithmetic {
public:
  virtual ~KernelArithmetic() = default;

  /// Whether every target must give the same bits. If so, no value may be
  /// rounded, or take another order, just to be quicker.
  virtual bool isBitExact() const = 0;

  /// An element of `tensor`, if there is a better way than op by op: a rounding
  /// from a table, say.
  virtual std::optional<Lanes>
  findShortcut(Evaluator &evaluator, mlir::Value tensor, At at) const = 0;

  /// Sums elements of an f32 tensor.
  virtual Lanes sum(Evaluator &evaluator, mlir::Value tensor,
                    const Reduction &reduction) const = 0;

  /// A softmax's exp of what is at most 0. It is 0 in place of a subnormal.
  virtual Lanes weigh(Lanes shifted) const = 0;

  /// Sums those weights for a row with that `maximum`. It is 1 if all are 0.
  virtual Lanes sumWeights(Emitter &emitter, const Reduction &row,
                           GetElement getWeight, Lanes maximum) const = 0;

  /// Stores `tensor`, which follows elementwise from `contraction`.
  virtual void contract(mlir::Value tensor, mlir::Operation *contraction,
                        Buffer destination, Evaluator &evaluator) const = 0;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_KERNELARITHMETIC_H
