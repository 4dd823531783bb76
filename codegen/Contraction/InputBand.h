//===- InputBand.h - A band of a contraction's input, decoded -------------===//

#ifndef PQ_CODEGEN_CONTRACTION_INPUTBAND_H
#define PQ_CODEGEN_CONTRACTION_INPUTBAND_H

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Elements/Evaluator.h"
#include "codegen/Reals/Real.h"

namespace pq::codegen {

/// Holds the input rows that one band of outputs reads, with their padding, as
/// f32 or as counts. Tiles read windows from it in place, with no im2col.
class InputBand {
public:
  InputBand(const ContractionPlan &plan, mlir::Operation *contraction,
            Evaluator &evaluator);

  /// Decodes some channels for the band whose first output row is `firstRow`.
  void fill(At batch, const Index &firstRow, const Index &firstChannel,
            int64_t channelCount);

  /// Where the window of one of the band's positions starts.
  Buffer getWindow(const Index &position);

  /// How far a tap lies from the start of its window.
  Index getTapOffset(At tap) const;

  /// Runs `body`, or may skip it if one row of the windows of a tile is nothing
  /// but padding.
  void unlessPadding(const Index &firstRow, const Index &firstPosition,
                     const Index &tapRow, llvm::function_ref<void()> body);

  /// What 1 counts for at a position, where each has a unit of its own. It is
  /// NaN if the position has an element that is not finite.
  std::optional<Lanes> loadUnit(const Index &position);

  /// For a plan that rounds its whole input to counts of 2^exponent.
  void setUnitExponent(Lanes exponent) { unitExponent = exponent; }

  /// Elements of the input, as openReal gives them, except that zeros and
  /// subnormals may keep the exponent of the least normal f32.
  Real openElement(Lanes values);

  /// Counts cannot hold NaR, so this tells whether the band had one.
  Lanes sawNaR() { return emitter.read(narFlag); }

private:
  Index locateInput(At batch, const Index &firstRow, const Index &firstChannel,
                    At at) const;
  Lanes findLargest(llvm::ArrayRef<int64_t> extents,
                    llvm::function_ref<Lanes(At)> getValue);
  Lanes getUnit(Lanes largest) const;
  Lanes roundFloats(Lanes values, Lanes largest);
  void pad(const Index &first, int64_t count);
  void padSides();
  void roundPosition(const Index &position, const Index &source);
  Lanes evaluateInput(const Index &offset);
  Lanes roundToCounts(Lanes values);
  std::optional<Lanes> countMinpos(mlir::Value tensor, At at);
  int64_t getLanes() const;

  const ContractionPlan &plan;
  mlir::Value input;
  Evaluator &evaluator;
  Emitter &emitter;
  /// The spans of the axes, and then the channels.
  nn::Shape layout;
  Buffer buffer;
  Buffer narFlag;
  /// One position's floats, and each position's unit, where there are such.
  Buffer floats;
  Buffer units;
  /// The largest magnitude, where one unit serves the whole input.
  std::optional<Lanes> largestOfAll;
  std::optional<Lanes> unitExponent;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_INPUTBAND_H
