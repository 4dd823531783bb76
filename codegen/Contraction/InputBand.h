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

  /// Decodes some channels for the band of so many output rows from `firstRow`
  /// on.
  void fill(At batch, const Index &firstRow, const Index &rowCount,
            const Index &firstChannel, const Index &channelCount);

  /// Visits the positions of a band of so many rows, as runs of neighbours that
  /// each have one index along the axes before `axis`.
  void forEachRun(const Index &rowCount, size_t axis,
                  llvm::function_ref<void(const Index &, const Index &)> body);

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

  /// Whether posit arithmetic rounds each position to a power of two of its
  /// own. No result then depends on which others are in the call.
  static bool hasExponents(const ContractionPlan &plan,
                           mlir::Operation *contraction);
  Lanes loadExponent(const Index &position) {
    return emitter.load(units, position);
  }
  /// That of the unit to which these elements are rounded.
  Lanes findExponent(const Domain &extents,
                     llvm::function_ref<Lanes(At)> getValue);

  /// For a plan that rounds its whole input to counts of 2^exponent.
  void setUnitExponent(Lanes exponent) { unitExponent = exponent; }

  /// Elements of the input, as openReal gives them, except that zeros and
  /// subnormals may keep the exponent of the least normal f32.
  Real openElement(Lanes values);

  /// Counts cannot hold NaR, so this tells whether the band had one.
  Lanes sawNaR();

private:
  Index locateInput(At batch, const Index &firstRow, const Index &firstChannel,
                    At at) const;
  static Real openBits(Lanes bits);
  Lanes findLargest(const Domain &extents,
                    llvm::function_ref<Lanes(At)> getValue);
  Lanes getUnit(Lanes largest) const;
  Lanes roundFloats(Lanes values, Lanes largest);
  void pad(const Index &first, const Index &count);
  Domain getSpans(const Index &rowCount);
  void fillSpans(const Domain &spans, const Index &firstRow, At outer,
                 llvm::function_ref<void(At, const Index &)> copy);
  void padSides();
  void roundPosition(const Index &position, const Index &source);
  Lanes evaluateInput(const Index &offset);
  Lanes roundToCounts(Lanes values, Lanes exponent);
  std::optional<Lanes> countMinpos(mlir::Value tensor, At at);
  void lookForNaR(Lanes codes, posit::PositType type);
  void forgetNaR();
  int64_t getLanes() const;

  const ContractionPlan &plan;
  mlir::Value input;
  Evaluator &evaluator;
  Emitter &emitter;
  /// The spans of the axes, and then the channels.
  nn::Shape layout;
  Buffer buffer;
  Buffer narFlag;
  /// For MVE, the lowest 8-bit code in each lane, which takes less than a flag.
  Buffer lowestCodes;
  /// One position's floats, and each position's unit, where there are such.
  Buffer floats;
  Buffer units;
  /// The largest magnitude, where one unit serves the whole input.
  std::optional<Lanes> largestOfAll;
  std::optional<Lanes> unitExponent;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_INPUTBAND_H
