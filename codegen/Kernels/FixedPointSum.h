//===- FixedPointSum.h - A linear form of an int32, in an int64 -----------===//

#ifndef PQ_CODEGEN_KERNELS_FIXEDPOINTSUM_H
#define PQ_CODEGEN_KERNELS_FIXEDPOINTSUM_H

#include "codegen/Kernels/LinearForm.h"

namespace pq::codegen {

/// The constants of a linear form, folded into one int32 multiplier for each
/// term and one bias. The products and their total are exact.
class FixedPointSum {
public:
  struct Precision {
    /// The constants are finer than 2^-needed by a good margin.
    int needed;
    /// The fraction bits of the result; at least as many. Where they are more,
    /// the result saturates at 2^28.
    int result;
  };

  /// The first term of `form` is the int32, and the rest are stored posits.
  /// With `hasExponent` the int32 counts a further power of two, found at run
  /// time. Nothing if the constants do not fit. The form's clamp is left out.
  static std::optional<FixedPointSum> of(const LinearForm &form,
                                         bool hasExponent, Precision precision);

  struct Result {
    /// An i32, rounded to odd.
    Lanes value;
    Lanes hasNaR;
  };
  Result emit(Evaluator &evaluator, Lanes counts, std::optional<Lanes> exponent,
              const Index &offset, const Index &channel) const;

private:
  struct Term {
    mlir::Value source;
    /// Counts are shifted left by this, to keep the multipliers small.
    int shift;
    std::vector<int32_t> multipliers;
  };

  Lanes load(Evaluator &evaluator, int number, llvm::ArrayRef<int32_t> table,
             const Index &channel) const;
  Lanes multiplyCounts(Evaluator &evaluator, Lanes counts,
                       std::optional<Lanes> exponent,
                       const Index &channel) const;

  llvm::SmallVector<Term, 2> terms;
  /// The multipliers of the first term are for this exponent.
  int assumedExponent = 0;
  std::vector<int32_t> biases;
  int biasShift = 0;
  /// The result is the total's upper word, once that is shifted left by this.
  int totalShift = 0;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_FIXEDPOINTSUM_H
