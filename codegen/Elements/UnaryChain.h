//===- UnaryChain.h - Functions of one value, as tables -------------------===//
//
// A chain is elementwise ops that depend on one tensor and on single numbers.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_ELEMENTS_UNARYCHAIN_H
#define PQ_CODEGEN_ELEMENTS_UNARYCHAIN_H

#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// What the chain from `source` to `tensor` makes of each input, in f32.
/// Nothing if there is no such chain.
std::optional<std::vector<double>>
interpretChain(mlir::Value tensor, mlir::Value source,
               llvm::ArrayRef<double> inputs);

/// An element of `tensor` from a table, if a chain leads to it, or to the value
/// that it rounds, from posits of at most 8 bits.
std::optional<Lanes> lookUpChain(Evaluator &evaluator, mlir::Value tensor,
                                 At at);

/// A chain in fixed point: parabolas between the multiples of 1/4 near zero,
/// and a straight line on each side of those.
class ActivationTable {
public:
  /// Of the argument and the result, which are i32.
  static constexpr int fractionBits = 18;
  static constexpr int largestArgument = 1 << 10;

  /// The shortest table that is within `tolerance` of the chain, if any is.
  static std::optional<ActivationTable>
  fit(mlir::Value tensor, mlir::Value source, double tolerance);

  /// Where the argument saturates, the result has either stopped changing or is
  /// at least this large.
  double getReach() const { return reach; }

  Lanes emit(Evaluator &evaluator, Lanes argument) const;

private:
  bool addPiece(double start, double slope, double curvature);
  double evaluate(double argument) const;

  mlir::Operation *op = nullptr;
  /// The parabolas on each side of zero.
  int pieces = 0;
  double reach = 0;
  std::vector<int32_t> starts;
  std::vector<int32_t> slopes;
  std::vector<int32_t> curvatures;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_UNARYCHAIN_H
