//===- QuireOperand.h - An operand of a quire, as limbs of fixed point ----===//

#ifndef PQ_CODEGEN_CONTRACTION_QUIREOPERAND_H
#define PQ_CODEGEN_CONTRACTION_QUIREOPERAND_H

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Elements/LinearForm.h"

namespace pq::codegen {

/// One side of a dot product. Each element is a whole number of units, which is
/// split into i32 limbs that all have its sign. Stored posits are exact.
/// Anything else is cut off some way below the largest element of its row or
/// column.
class QuireOperand {
public:
  static QuireOperand describe(mlir::Value tensor);
  /// Leaves the scale of each output channel to the caller.
  static QuireOperand describe(mlir::Value tensor,
                               const std::optional<PackedWeights> &weights);

  /// The bits of an element's magnitude.
  int getBits() const { return bits; }
  int64_t countLimbs(int limbBits) const {
    return llvm::divideCeilSigned(bits, limbBits);
  }
  /// The bits of a limb's magnitude, to which an offset may add one.
  int boundLimb(int limbBits) const;
  /// Whether it has the codes of constant weights, and so is never NaR.
  bool isPacked() const { return codes != nullptr; }
  /// What a sum must be multiplied by, besides its units.
  std::optional<float> getScale() const;

  /// An i32 whose maximum over a row or column sets that vector's unit. For
  /// stored posits it only tells of NaR.
  Lanes evaluateExponent(Evaluator &evaluator, const Index &offset) const;
  /// The exponent of a vector's unit, from that maximum.
  Lanes getUnit(Lanes maxExponent) const;
  /// Whether a vector has NaR, NaN or an infinity.
  static Lanes isNotFinite(Lanes maxExponent);

  /// The limbs of an element, lowest first.
  llvm::SmallVector<Lanes> evaluateLimbs(Evaluator &evaluator,
                                         const Index &offset, Lanes maxExponent,
                                         int limbBits) const;

private:
  Lanes evaluateCodesAt(Evaluator &evaluator, const Index &offset) const;

  mlir::Value tensor;
  /// Only of constant weights.
  mlir::Value codes;
  std::optional<StoredPosits> posits;
  int bits = 0;
  /// Only of posits.
  int unit = 0;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_QUIREOPERAND_H
