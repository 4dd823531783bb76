//===- LinearForm.h - Finds scales and biases that can be folded ----------===//

#ifndef PQ_CODEGEN_ELEMENTS_LINEARFORM_H
#define PQ_CODEGEN_ELEMENTS_LINEARFORM_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// Whether `tensor` is views of zeros and of posits, in any formats.
bool isViewOfPosits(mlir::Value tensor);

/// Whether `tensor` is views of f32 as they lie in memory.
bool isViewOfFloats(mlir::Value tensor);

/// The codes of an element of StoredPosits.
Lanes evaluateCodes(Evaluator &evaluator, mlir::Value tensor, At at);

/// One number for each index of a tensor's last axis.
using PerChannel = std::vector<double>;

/// An f32 constant that varies along its last axis at most.
std::optional<PerChannel> readPerChannel(mlir::Value tensor, int64_t channels);

/// A sum that is yet to be scaled: what 1 in it is worth in each channel, and
/// the bias to add.
struct ScaledSum {
  mlir::Value tensor;
  PerChannel units;
  PerChannel biases;
};

/// The op that gives `stored` its codes, or null.
posit::QuantizeOp findRounding(mlir::Value stored);

/// A tensor as clamp(sum of terms + constant, low, high).
struct LinearForm {
  struct Term {
    /// StoredPosits, taken as counts of minpos, or the `sum` given to `of`.
    mlir::Value source;
    PerChannel factors;
  };

  /// Every term has as many elements as `tensor`, in the same order.
  static std::optional<LinearForm> of(mlir::Value tensor, mlir::Value sum = {});

  /// The value that `op` rounds, with `source` for its first term.
  static std::optional<LinearForm> ofRounded(posit::QuantizeOp op,
                                             mlir::Value source);

  /// Makes the first term `sum` before it is scaled.
  LinearForm substitute(const ScaledSum &sum) const;

  llvm::SmallVector<Term, 2> terms;
  PerChannel constant;
  PerChannel low;
  PerChannel high;

  bool isClamped() const;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_LINEARFORM_H
