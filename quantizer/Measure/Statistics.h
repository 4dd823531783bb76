//===- Statistics.h - Collects calibration statistics ---------------------===//

#ifndef PQ_QUANTIZER_MEASURE_STATISTICS_H
#define PQ_QUANTIZER_MEASURE_STATISTICS_H

#include "quantizer/Measure/Equalization.h"
#include "quantizer/Measure/InputMoments.h"
#include "quantizer/Measure/Outliers.h"
#include "support/Advance.h"

namespace pq::quantizer {

struct StatisticsOptions {
  /// For activations, and for weights whose input has none.
  Shifts shifts = Shifts::None;
  bool rowShifts = false;
  bool moments = false;
  /// Whether biases will take up the mean error of their weights.
  bool centres = false;

  auto operator<=>(const StatisticsOptions &) const = default;
};

/// What is known of one stored tensor. Its size does not depend on the number
/// of samples.
struct TensorStatistics {
  /// Along an activation's last axis, or a weight's input channels; or none.
  /// The rest describes the tensor once it is divided by these powers of two.
  std::vector<int> shifts;
  /// Of an activation.
  std::optional<Histogram> histogram;
  /// Of the values that matter to its reader: those that a max-pool keeps, or
  /// scores weighted by their softmax.
  std::optional<Histogram> readerHistogram;
  /// Of the inputs that a weight multiplies.
  std::optional<InputMoments> moments;
  /// The first of those inputs themselves, if the products are scores.
  std::vector<float> scoredInputs;
  /// Whether samples showed how the tensor, or a weight's input, varies.
  bool isObserved = false;
};

/// One for each stored tensor.
using Statistics = std::vector<TensorStatistics>;

/// What the weights alone tell, with no samples.
Statistics deriveStatistics(const Inventory &inventory,
                            StatisticsOptions options);

/// Streams some samples through the FP32 kernels, and then all of them, which
/// `screen` sees too unless it is null. NaN in an activation is an error.
llvm::Expected<Statistics>
collectStatistics(const Inventory &inventory, const Simulator &simulator,
                  CalibrationSet &dataset, StatisticsOptions options,
                  OutlierScreen *screen, const Advance &advance);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_STATISTICS_H
