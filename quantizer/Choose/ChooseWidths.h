//===- ChooseWidths.h - Mixed precision, with or without a budget ---------===//

#ifndef PQ_QUANTIZER_CHOOSE_CHOOSEWIDTHS_H
#define PQ_QUANTIZER_CHOOSE_CHOOSEWIDTHS_H

#include "quantizer/Choose/Planner.h"
#include "quantizer/Runner.h"

namespace pq::quantizer {

/// What the choice of widths goes by.
struct Evidence {
  const Inventory &inventory;
  Planner &planner;
  /// The outputs' noise when each tensor alone is rounded, the free ones to
  /// `narrowWidth`. With no samples it is the tensor's own.
  std::vector<double> noises;
  int64_t samples;
};

/// `narrowWidth` wherever it holds, and `wideWidth` for the few tensors that
/// would spoil the outputs.
Widths chooseDefaultWidths(const Evidence &evidence);

/// The cheapest widths that are accurate enough or, if only size is limited,
/// the most accurate that fit and are no wider than the default. If none meet
/// the budget, they are the nearest.
llvm::Expected<Widths> searchWidths(const Evidence &evidence,
                                    const Budget &budget, Judge &judge);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CHOOSE_CHOOSEWIDTHS_H
