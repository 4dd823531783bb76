//===- IntegerEpilogue.h - A tile's sums under posit arithmetic -----------===//

#ifndef PQ_CODEGEN_CONTRACTION_INTEGEREPILOGUE_H
#define PQ_CODEGEN_CONTRACTION_INTEGEREPILOGUE_H

#include "codegen/Contraction/ContractionEpilogue.h"
#include "codegen/Elements/FixedPointRounding.h"

namespace pq::codegen {

/// Keeps the sums of an exact plan as integers until they are whole.
class IntegerEpilogue : public ContractionEpilogue {
public:
  /// Looks through the whole input first, for NaR and for the unit that it is
  /// rounded to. What is found in a band would depend on the band's size.
  IntegerEpilogue(const ContractionPlan &plan, mlir::Operation *op,
                  InputBand &band, mlir::Value stored, Evaluator &evaluator);

  void addSegment(const Panel &panel, const Index &firstPosition,
                  size_t segment, const Index &repeat,
                  llvm::ArrayRef<Lanes> tile) override;
  void finishPanel(const Panel &panel, mlir::Value stored,
                   Buffer destination) override;
  void finish(Buffer destination) override;

private:
  IntegerEpilogue(const ContractionPlan &plan, mlir::Operation *op,
                  InputBand &band, Evaluator &evaluator,
                  std::optional<FixedPointRounding> planned);

  Lanes findNaR();
  Lanes findInputExponent();

  /// Each segment's unit is a whole number of these.
  float unit;
  /// The exponent of the unit that the input is rounded to, if it is.
  std::optional<Lanes> inputExponent;
  Lanes hasNaR;
  std::optional<FixedPointRounding> rounding;
  /// For `rounding`, the sums of each segment apart.
  llvm::SmallVector<Buffer, 1> parts;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_INTEGEREPILOGUE_H
