//===- ContractionEpilogue.h - From a tile's sums to stored values --------===//

#ifndef PQ_CODEGEN_CONTRACTION_CONTRACTIONEPILOGUE_H
#define PQ_CODEGEN_CONTRACTION_CONTRACTIONEPILOGUE_H

#include "codegen/Contraction/InputBand.h"
#include "codegen/Contraction/WeightPanel.h"

namespace pq::codegen {

/// Applies `scale`, if any, the bias and the rest of the kernel to the sum of a
/// contraction at one position and channel, and stores that part of `stored`.
void storeSum(Evaluator &evaluator, mlir::Operation *contraction,
              mlir::Value scale, Lanes sum, const Index &position,
              const Index &channel, mlir::Value stored, Buffer destination);

/// Gathers the sums of a panel's tiles, segment by segment, and then applies
/// the scales, the bias and the rest of the kernel.
class ContractionEpilogue {
public:
  ContractionEpilogue(const ContractionPlan &plan, mlir::Operation *op,
                      InputBand &band, Evaluator &evaluator,
                      mlir::Type sumType);
  virtual ~ContractionEpilogue() = default;

  /// Comes before the tile's first segment. Tiles may overlap.
  void startTile(const Panel &panel, const Index &firstPosition);

  /// Takes one segment's sums, as [row][register].
  virtual void addSegment(const Panel &panel, const Index &firstPosition,
                          size_t segment, const Index &repeat,
                          llvm::ArrayRef<Lanes> tile);

  /// Stores the panel's part of `stored`, once all of its tiles are in.
  virtual void finishPanel(const Panel &panel, mlir::Value stored,
                           Buffer destination);

  /// Comes after the last panel.
  virtual void finish(Buffer destination) {}

protected:
  Indices locateTile(const Panel &panel, const Index &firstPosition);
  bool startsFromZero() const;
  /// Where the panel's band starts among all positions of the result.
  Index getFirstPosition(const Panel &panel) const;

  const ContractionPlan &plan;
  const ContractionShape &shape;
  mlir::Operation *op;
  InputBand &band;
  Evaluator &evaluator;
  Emitter &emitter;
  KernelMemory &memory;
  /// [band position][panel column].
  Buffer sums;

private:
  Lanes loadUnit(size_t segment);
  Lanes loadGroupScales(const Panel &panel, const GroupScales &scales,
                        const Index &channel);
  std::optional<Lanes> loadFactors(const Panel &panel, size_t segment,
                                   const Index &repeat);
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_CONTRACTIONEPILOGUE_H
