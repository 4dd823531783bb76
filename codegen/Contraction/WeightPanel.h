//===- WeightPanel.h - A panel of a contraction's weights -----------------===//

#ifndef PQ_CODEGEN_CONTRACTION_WEIGHTPANEL_H
#define PQ_CODEGEN_CONTRACTION_WEIGHTPANEL_H

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Elements/Evaluator.h"
#include "codegen/Loops/Prefetch.h"

namespace pq::codegen {

/// The outputs being computed: some channels of one band.
struct Panel {
  Indices batch;
  Index firstRow;
  Index firstChannel;
  int64_t width = 0;
  /// Those of the band's rows, and of the `width`, that exist.
  Index rows = {};
  Index columns = {};
  /// Where it starts in its block of sums.
  Index firstSum = {};
};

/// Gives tiles the weights of one panel, as f32 or as int16 counts.
class WeightPanel {
public:
  WeightPanel(const ContractionPlan &plan, mlir::Operation *contraction,
              Evaluator &evaluator);

  /// Comes before the panel's first tile.
  void prepare(const Panel &panel);

  /// The weights of one step, a register at a time. A narrow panel is read in
  /// whole registers, and the extra lanes go unused.
  llvm::SmallVector<Lanes> loadColumns(const Panel &panel, const Index &step);

  /// Decodes the packed weights at `offset` into the panel.
  Lanes loadConstants(const Panel &panel, const Index &offset);

  /// What one register of a segment's sums must start from, to cancel the zero
  /// point, if there is one.
  std::optional<Lanes> loadInitialSums(const Panel &panel, size_t segment,
                                       const Index &repeat,
                                       const Index &column);

  /// Fetches a share of the next panel, as the work on `panel` goes on.
  void prefetchNextPanel(const Panel &panel, const Progress &progress);

private:
  bool isWorthPrefetching() const;

  const ContractionPlan &plan;
  mlir::Value operand;
  Evaluator &evaluator;
  Emitter &emitter;
  PackedBuffer packed;
  Buffer decoded;
  std::vector<int32_t> initialSums;
};

/// One step of a decoded panel of `width` columns, a register at a time.
llvm::SmallVector<Lanes> loadColumns(Emitter &emitter,
                                     const ContractionPlan &plan, Buffer panel,
                                     const Index &step, int64_t width);

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_WEIGHTPANEL_H
