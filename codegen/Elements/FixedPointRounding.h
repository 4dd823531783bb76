//===- FixedPointRounding.h - From an int32 sum to a narrow posit ---------===//

#ifndef PQ_CODEGEN_ELEMENTS_FIXEDPOINTROUNDING_H
#define PQ_CODEGEN_ELEMENTS_FIXEDPOINTROUNDING_H

#include "codegen/Elements/FixedPointSum.h"
#include "codegen/Elements/UnaryChain.h"
#include "codegen/Loops/Emitter.h"
#include "posit/Format.h"

namespace pq::codegen {

/// The usual end of a layer, with no Real: scales and a bias, perhaps an
/// activation from a table, residuals and a clamp, stored with es = 0 in at
/// most 8 bits.
class FixedPointRounding {
public:
  struct Sum : ScaledSum {
    FixedPointSum::Source source;
  };

  /// Nothing if `stored` has another form, or its constants do not fit.
  static std::optional<FixedPointRounding> of(mlir::Value stored,
                                              const Sum &sum);

  /// The codes of the element at `offset`, whose sum is `counts`.
  Lanes emit(Evaluator &evaluator, FixedPointSum::Counts counts,
             const Index &offset, const Index &channel) const;

  bool addsNoNaR(const KernelMemory &memory) const {
    return output->addsNoNaR(memory);
  }
  int64_t getNaR() const { return llvm::minIntN(format.width); }

private:
  bool fit(const Sum &sum);
  bool fitActivation(const Sum &sum, mlir::Value tensor);
  bool fitOutput(const LinearForm &form, const FixedPointSum::Source &source);
  Lanes clampAndEncode(Evaluator &evaluator, Lanes quarters,
                       const Index &channel) const;

  posit::QuantizeOp op;
  PositFormat format;
  bool flush = false;
  /// Both or neither.
  std::optional<FixedPointSum> argument;
  std::optional<ActivationTable> activation;
  /// In quarters of minpos.
  std::optional<FixedPointSum> output;
  /// In quarters of minpos, rounded to odd.
  std::vector<int32_t> lows;
  std::vector<int32_t> highs;
};

/// The i8 codes of i32 quarters of minpos, which are rounded to odd and are no
/// larger than maxpos. `format` has es = 0 and at most 8 bits.
Lanes encodeQuarters(Emitter &emitter, Lanes quarters, PositFormat format,
                     bool flush);

/// The quarters that a scalar core can look up, from -2 to just under 4. They
/// cover every byte window.
std::pair<int32_t, int32_t> getTabulatedQuarters(PositFormat format);

/// As encodeQuarters, for one of those.
Lanes lookUpQuarters(Evaluator &evaluator, Lanes quarters, PositFormat format,
                     bool flush);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_FIXEDPOINTROUNDING_H
