//===- ContractionEpilogue.h - From a tile's sums to stored values --------===//

#ifndef PQ_CODEGEN_CONTRACTION_CONTRACTIONEPILOGUE_H
#define PQ_CODEGEN_CONTRACTION_CONTRACTIONEPILOGUE_H

#include "codegen/Contraction/InputBand.h"
#include "codegen/Contraction/WeightPanel.h"
#include "codegen/Elements/LinearForm.h"

namespace pq::codegen {

/// Applies `scale`, if any, the bias and the rest of the kernel to the sum of a
/// contraction at one position and channel, and stores that part of `stored`.
void storeSum(Evaluator &evaluator, mlir::Operation *contraction,
              mlir::Value scale, Lanes sum, const Index &position,
              const Index &channel, mlir::Value stored, Buffer destination);

/// A contraction that is being emitted in tiles.
struct TiledLayer {
  const ContractionPlan &plan;
  mlir::Operation *op;
  /// What follows elementwise from `op`, and where it goes.
  mlir::Value stored;
  Buffer destination;
  InputBand &band;
  Evaluator &evaluator;
};

/// The scales and biases of a sum in which 1 is worth `unit`, if they are known
/// when compiling.
std::optional<ScaledSum> describeSum(const ContractionPlan &plan,
                                     mlir::Operation *contraction, double unit);

/// Gathers the sums of a panel's tiles, segment by segment, and then applies
/// the scales, the bias and the rest of the kernel.
class ContractionEpilogue : protected TiledLayer {
public:
  ContractionEpilogue(const TiledLayer &layer, mlir::Type sumType);
  virtual ~ContractionEpilogue() = default;

  /// Comes before the tile's first segment. Tiles may overlap.
  void startTile(const Panel &panel, const Index &firstPosition);

  /// Where each register of a tile lies among the sums.
  Indices locateTile(const Panel &panel, const Index &firstPosition);

  /// Takes one segment's sums, which belong at `offsets`.
  virtual void addSegment(const Panel &panel, At offsets, size_t segment,
                          const Index &repeat, llvm::ArrayRef<Lanes> tile) = 0;

  /// Stores the part of `stored` of a whole block, once its tiles are in.
  void finishPanel(const Panel &panel) {
    band.forEachRun(panel.rows, 0, [&](const Index &first, const Index &count) {
      finishRun(panel, first, count);
    });
  }

  /// Where the call's outputs start along the first axis.
  Index getFirstRow() const;

  /// Comes after the last panel.
  virtual void finish() {}

protected:
  /// The same for so many neighbouring positions of the band.
  virtual void finishRun(const Panel &panel, const Index &first,
                         const Index &count) = 0;
  bool startsFromZero() const;
  /// Where the panel's band starts among all positions of the result.
  Index getFirstPosition(const Panel &panel) const;

  const ContractionShape &shape;
  Emitter &emitter;
  KernelMemory &memory;
  const int64_t blockWidth = plan.getBlockWidth();
  /// [band position][column of the block].
  Buffer sums;
};

/// Whether the layer can end as under posit arithmetic, with no real.
bool canEndInFixedPoint(const ContractionPlan &plan,
                        mlir::Operation *contraction, mlir::Value stored);

/// Adds the segments in f32.
std::unique_ptr<ContractionEpilogue>
createFloatEpilogue(const TiledLayer &layer);

/// Keeps the sums as integers until they are whole. It looks through the whole
/// input first, for NaR and for the unit that it is rounded to, since what is
/// found in a band would depend on the band's size.
std::unique_ptr<ContractionEpilogue>
createIntegerEpilogue(const TiledLayer &layer);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_CONTRACTIONEPILOGUE_H
