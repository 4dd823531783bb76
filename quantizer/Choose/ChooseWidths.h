//===- ChooseWidths.h - Mixed precision, with or without a budget ---------===//

#ifndef PQ_QUANTIZER_CHOOSE_CHOOSEWIDTHS_H
#define PQ_QUANTIZER_CHOOSE_CHOOSEWIDTHS_H

#include "quantizer/Choose/Planner.h"
#include "quantizer/Measure/Outliers.h"
#include "quantizer/Measure/Sensitivity.h"

namespace pq::quantizer {

/// The inputs to the choice of widths.
struct WidthProblem {
  const Inventory &inventory;
  Planner &planner;
  /// The outputs' noise when each tensor alone is rounded, the free ones to
  /// `narrowWidth`. With no samples it is the tensor's own.
  Sensitivity sensitivity;
  int64_t samples;
  const Outliers &outliers;
  /// Whether the user asked for accuracy, and so spares more time for it.
  bool prefersAccuracy = false;
};

/// The outputs' noise, as a share of their signal, at which accuracy holds with
/// a little room: 26 dB.
inline constexpr double tolerableNoise = 2.5e-3;

/// The noise that a default plan may have on the calibration samples.
double getTolerableNoise(const Inventory &inventory);

/// Whether the default widths are sure to leave no activation narrow.
bool keepsActivationsWide(const Inventory &inventory, const Request &request,
                          bool hasSamples);

/// `narrowWidth` wherever it holds, and `wideWidth` for the few tensors that
/// would spoil the outputs.
Widths chooseDefaultWidths(const WidthProblem &problem);

/// Gives the outputs' noise on some samples when each tensor alone is rounded.
using SensitivityMeter = llvm::function_ref<llvm::Expected<Sensitivity>(
    const Plan &, CalibrationSet &)>;

/// The ways in which other data might differ from the calibration samples.
llvm::SmallVector<Probe> listProbes(const Inventory &inventory);

/// Widens free tensors, up to fp32, until the real library is accurate in each
/// trial, or until the remaining error comes from tensors of a fixed width.
llvm::Error refineWidths(const WidthProblem &problem, Checker &checker,
                         SensitivityMeter measureNoises, Widths &widths);

/// Whether a window could make any layer quicker on the target.
bool canGainByWindows(const Inventory &inventory, const TimeCosts &costs);

/// With no data, gives the planner windows for the weights whose decoding would
/// take much of their layer's time.
void chooseWindowsUnseen(const WidthProblem &problem, const Widths &widths);

/// Gives the planner windows for quicker products, so that the real
/// library stays accurate in each trial. `simulateInt8` gives the network that
/// a balanced plan must be closer to FP32 than.
llvm::Error
chooseWindows(const WidthProblem &problem, const Widths &widths,
              const Request &request, Checker &checker,
              llvm::function_ref<llvm::Expected<Program>()> simulateInt8);

/// The cheapest widths that are accurate enough or, if only size is limited,
/// the most accurate that fit and are no wider than `ceilings`. If none meet
/// the budget, they are the nearest.
llvm::Expected<Widths> searchWidths(const WidthProblem &problem,
                                    const Budget &budget,
                                    const Widths &ceilings, Judge &judge);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CHOOSE_CHOOSEWIDTHS_H
