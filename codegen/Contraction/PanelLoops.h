//===- PanelLoops.h - The loops over bands and panels ---------------------===//

#ifndef PQ_CODEGEN_CONTRACTION_PANELLOOPS_H
#define PQ_CODEGEN_CONTRACTION_PANELLOOPS_H

#include "codegen/Contraction/ContractionShape.h"
#include "codegen/Loops/WorkPartition.h"

namespace pq::codegen {

/// Some rows of the output, for one image and one group.
struct Band {
  Indices batch;
  Index group;
  Index firstRow;
  /// Fewer than a whole band only in the last, and only if they vary.
  Index rows;
};

/// Visits images, groups, bands and panels, in that order. Each thread takes a
/// run of panels. So no panel is decoded more often than on one thread, and a
/// band is filled again only where a run starts within it.
class PanelLoops {
public:
  /// Bands of `bandRows` cover `rows`. If those are fixed, the last may overlap
  /// the one before. With no `partition`, the one thread owns everything.
  PanelLoops(Emitter &emitter, WorkPartition *partition,
             const ContractionShape &shape, const Extent &rows,
             int64_t bandRows, int64_t panelWidth);

  /// Runs `body` for each band in which this thread has a panel. `startGroup`
  /// comes before those of each image and group.
  void forEachBand(llvm::function_ref<void(const Band &)> body,
                   llvm::function_ref<void(const Band &)> startGroup = nullptr);

  /// Within that body, runs this one if the thread has the panel. Columns count
  /// within the group.
  void ifOwnsPanel(const Index &firstColumn, llvm::function_ref<void()> body);

private:
  /// How the panels of a band are numbered as tasks.
  struct Numbering {
    Lanes first;
    Lanes step;
  };

  Lanes findFirstTask(const Band &band);
  Lanes findBlock(const Index &first, int64_t size);
  void ifOwnsAny(Lanes first, Lanes last, llvm::function_ref<void()> body);
  void ifOwnsBand(const Band &band, llvm::function_ref<void()> body);

  Emitter &emitter;
  const ContractionShape &shape;
  Index rows;
  int64_t bandRows;
  int64_t panelWidth;
  Index bands;
  Index panels;
  bool overlaps;
  std::optional<TaskRange> own;
  std::optional<Numbering> numbering;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_PANELLOOPS_H
