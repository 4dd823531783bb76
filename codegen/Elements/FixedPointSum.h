//===- FixedPointSum.h - A linear form of an int32, in an int64 -----------===//

#ifndef PQ_CODEGEN_ELEMENTS_FIXEDPOINTSUM_H
#define PQ_CODEGEN_ELEMENTS_FIXEDPOINTSUM_H

#include "codegen/Elements/LinearForm.h"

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

  /// How the first term of a form arrives: as partial sums, each an int32.
  struct Source {
    static constexpr size_t maxPartials = 4;

    /// What 1 in each partial adds to the term; at most 1.
    llvm::SmallVector<double, maxPartials> ratios = {1};
    /// Whether the one partial counts a further power of two, found at run
    /// time.
    bool hasExponent = false;
  };
  struct Counts {
    llvm::SmallVector<Lanes, Source::maxPartials> partials;
    std::optional<Lanes> exponent = std::nullopt;
  };

  /// The other terms of `form` are stored posits, and its clamp is left out.
  /// Nothing if the constants do not fit.
  static std::optional<FixedPointSum>
  of(const LinearForm &form, const Source &source, Precision precision);

  struct Result {
    /// An i32, rounded to odd.
    Lanes value;
    Lanes hasNaR;
  };
  Result emit(Evaluator &evaluator, const Counts &counts, const Index &offset,
              const Index &channel) const;

  /// Whether no residual can have NaR in just some of its elements.
  bool addsNoNaR(const KernelMemory &memory) const;

private:
  struct Term {
    mlir::Value source;
    /// Counts are shifted left by this, to keep the multipliers small.
    int shift;
    std::vector<int32_t> multipliers;
  };

  Lanes load(Evaluator &evaluator, int number, llvm::ArrayRef<int32_t> table,
             const Index &channel) const;
  void applyExponent(Emitter &emitter, Lanes exponent, Lanes &counts,
                     Lanes &multiplier) const;

  /// One for each partial, and then the residuals.
  llvm::SmallVector<Term, 2> terms;
  /// The multipliers of the first term are for this exponent.
  int assumedExponent = 0;
  std::vector<int32_t> biases;
  int biasShift = 0;
  /// The result is the total's upper word, once that is shifted left by this.
  int totalShift = 0;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_FIXEDPOINTSUM_H
