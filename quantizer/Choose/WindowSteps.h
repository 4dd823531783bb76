//===- WindowSteps.h - Orders windows by time saved for noise -------------===//

#ifndef PQ_QUANTIZER_CHOOSE_WINDOWSTEPS_H
#define PQ_QUANTIZER_CHOOSE_WINDOWSTEPS_H

#include "quantizer/Choose/ChooseWidths.h"

namespace pq::quantizer {

/// The counts of minpos that a narrow posit spans with no window.
inline constexpr int64_t wholeSpan = int64_t{1} << ((2 * narrowWidth) - 3);

/// Some windows, and what they should do together.
struct WindowStep {
  WindowChoices choices;
  /// Of the whole network, in multiply-adds of narrow posits.
  double time;
  /// As a share of the outputs' signal.
  double addedNoise;
};

/// From no window to all that save time. Each step speeds up one more layer:
/// that which saves most time for least noise. Unless it `mayClip`, no
/// activation gets a window.
std::vector<WindowStep> findWindowSteps(const WidthProblem &problem,
                                        const Widths &widths, bool mayClip);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CHOOSE_WINDOWSTEPS_H
