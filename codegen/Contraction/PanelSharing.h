//===- PanelSharing.h - Divides a contraction among threads ---------------===//

#ifndef PQ_CODEGEN_CONTRACTION_PANELSHARING_H
#define PQ_CODEGEN_CONTRACTION_PANELSHARING_H

#include "codegen/Contraction/ContractionShape.h"
#include "codegen/Loops/Sharing.h"

namespace pq::codegen {

/// A piece of work is one panel of one band, and each part has a run of them in
/// their usual order. So no panel is decoded more often than on one thread, and
/// a band is filled again only where a run starts within it.
class PanelSharing {
public:
  /// Bands of `bandRows` cover `rows`, and the last may overlap the one before.
  /// With no `sharing`, the one thread owns everything.
  PanelSharing(Emitter &emitter, Sharing *sharing,
               const ContractionShape &shape, int64_t rows, int64_t bandRows,
               int64_t panelWidth);

  /// Runs `body` if this part may have a panel of one image's group.
  void ifOwnsProduct(llvm::ArrayRef<Index> batch, const Index &group,
                     llvm::function_ref<void()> body);

  /// The same for one band.
  void ifOwnsBand(llvm::ArrayRef<Index> batch, const Index &group,
                  const Index &firstRow, llvm::function_ref<void()> body);

  /// Within that body, runs this one if the part has the panel. Columns count
  /// within the group.
  void ifOwnsPanel(const Index &firstColumn, llvm::function_ref<void()> body);

private:
  /// How the panels of a band are numbered as pieces.
  struct Numbering {
    Lanes first;
    Lanes step;
  };

  Lanes findFirstPiece(llvm::ArrayRef<Index> batch, const Index &group);
  Lanes findBlock(const Index &first, int64_t size);
  void ifOwnsAny(Lanes first, Lanes last, llvm::function_ref<void()> body);

  Emitter &emitter;
  const ContractionShape &shape;
  int64_t bandRows;
  int64_t panelWidth;
  int64_t bands;
  int64_t panels;
  bool overlaps;
  std::optional<PieceRange> own;
  std::optional<Numbering> band;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_PANELSHARING_H
