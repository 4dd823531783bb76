//===- FixedPointRounding.h - From an int32 sum to a narrow posit ---------===//

#ifndef PQ_CODEGEN_KERNELS_FIXEDPOINTROUNDING_H
#define PQ_CODEGEN_KERNELS_FIXEDPOINTROUNDING_H

#include "codegen/Kernels/LinearForm.h"

namespace pq::codegen {

/// The usual end of a layer, with no Real: scales, a bias, residuals and a
/// clamp, stored with es = 0 in at most 8 bits. All the constants fold into one
/// int32 multiplier for each term and one bias, and the total is an exact
/// int64.
class FixedPointRounding {
public:
  /// What one count of a sum is worth in each channel, and the bias to add.
  struct Sum {
    mlir::Value tensor;
    PerChannel units;
    PerChannel biases;
    /// Whether the units have a further power of two, found at run time.
    bool hasExponent;
  };

  /// Nothing if `stored` has another form, or its constants do not fit.
  static std::optional<FixedPointRounding> of(mlir::Value stored,
                                              const Sum &sum);

  /// The codes of the element at `offset`, whose sum is `counts`.
  Lanes emit(Evaluator &evaluator, Lanes counts, std::optional<Lanes> exponent,
             const Index &offset, const Index &channel) const;

  int64_t getNaR() const { return llvm::minIntN(format.width); }

private:
  using Table = std::vector<int32_t>;
  struct Term {
    mlir::Value source;
    /// Counts are shifted left by this, to keep the multipliers small.
    int shift;
    Table multipliers;
  };

  int getFractionBits() const;
  bool fit(const LinearForm &form);
  Lanes load(Evaluator &evaluator, int number, const Table &table,
             const Index &channel) const;
  Lanes multiplySum(Evaluator &evaluator, Lanes counts,
                    std::optional<Lanes> exponent, const Index &channel) const;
  Lanes clampAndEncode(Evaluator &evaluator, Lanes quarters,
                       const Index &channel) const;
  Lanes encode(Emitter &emitter, Lanes quarters) const;

  PositFormat format;
  bool flush = false;
  /// The sum comes first.
  llvm::SmallVector<Term, 2> terms;
  /// The multipliers of the sum are for this exponent.
  int assumedExponent = 0;
  Table biases;
  int biasShift = 0;
  /// The fraction bits that the total lacks, where its multipliers are large.
  int shortfall = 0;
  /// In quarters of minpos, rounded to odd.
  Table lows;
  Table highs;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_KERNELS_FIXEDPOINTROUNDING_H
