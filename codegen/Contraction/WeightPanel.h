//===- WeightPanel.h - A panel of a contraction's weights -----------------===//

#ifndef PQ_CODEGEN_CONTRACTION_WEIGHTPANEL_H
#define PQ_CODEGEN_CONTRACTION_WEIGHTPANEL_H

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Elements/Evaluator.h"

namespace pq::codegen {

/// The outputs being computed: some channels of one band.
struct Panel {
  Indices batch;
  Index firstRow;
  Index firstChannel;
  int64_t width = 0;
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

private:
  Lanes loadConstants(const Panel &panel, const Index &offset);
  void prefetch(const Index &element);

  const ContractionPlan &plan;
  mlir::Value operand;
  Evaluator &evaluator;
  Emitter &emitter;
  PackedBuffer packed;
  Buffer decoded;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_WEIGHTPANEL_H
