//===- Encoder.h - Fits one stored tensor to some grids -------------------===//

#ifndef PQ_QUANTIZER_CHOOSE_ENCODER_H
#define PQ_QUANTIZER_CHOOSE_ENCODER_H

#include "quantizer/Fit/Aim.h"
#include "quantizer/Fit/FitWeight.h"
#include "quantizer/Measure/Statistics.h"

namespace pq::quantizer {

/// From this width up, rounding to nearest is as good as any.
inline constexpr unsigned minPlainWidth = 13;

/// Applies the enabled techniques, to posits and to baselines alike.
class Encoder {
public:
  /// Without data, the statistics hold only shifts.
  Encoder(const Inventory &inventory, const Statistics &statistics,
          ScaleKind scales, Techniques techniques)
      : inventory(inventory), statistics(statistics), scales(scales),
        techniques(techniques) {}

  /// Why no posit can hold a tensor, or nothing if one can.
  llvm::StringRef whyFloat(size_t tensor) const;

  llvm::ArrayRef<int> getShifts(size_t tensor) const {
    return statistics[tensor].shifts;
  }

  struct Weight {
    Fit fit;
    /// Still divided by the shifts. Absent where the nearest values serve.
    std::optional<WeightMatrix> rounded;
    std::vector<float> biasCorrection;
  };

  /// Only a weight that `usesGptq` may have an `aim`.
  Weight fitWeight(size_t tensor, const std::vector<Grid> &grids,
                   const Aim *aim = nullptr);

  bool usesGptq(size_t tensor, unsigned width) const;
  /// Whether the bias takes up the mean error of a narrow weight.
  bool correctsBias(size_t tensor) const;

  /// The weight, divided by its shifts.
  WeightMatrix readWeight(size_t tensor) const;

  /// Whether a weight's contraction would gain by rounding its input, and lose
  /// little.
  bool mayRoundInput(size_t tensor) const;

  /// The noise of rounding it to bytes, if the layer may and there are data.
  std::optional<double> estimateByteInputNoise(size_t tensor) const;

  /// Absent with no data.
  std::optional<Fit> fitActivation(size_t tensor,
                                   std::vector<Grid> grids) const;

  bool hasHistogram(size_t tensor) const {
    return statistics[tensor].histogram.has_value();
  }
  bool isObserved(size_t tensor) const { return statistics[tensor].isObserved; }

  /// Gives an activation all the range that it has with no data, when wide.
  void keepRange(size_t tensor) { ranged.insert(tensor); }

  /// About the error that a tensor would have with each set of grids, if it
  /// were rounded to nearest.
  std::vector<Energy> estimate(size_t tensor,
                               llvm::ArrayRef<std::vector<Grid>> choices);

private:
  ScaleKind getScales(const Grid &grid) const {
    return grid.getBaseline() ? grid.getBaseline()->scales : scales;
  }
  WeightProblem makeProblem(size_t tensor, const WeightMatrix &matrix) const;
  SearchSpace getWeightSpace(size_t tensor, std::vector<Grid> grids) const;

  const Inventory &inventory;
  const Statistics &statistics;
  ScaleKind scales;
  Techniques techniques;
  llvm::DenseSet<size_t> ranged;
  WeightFitter fitter;
};

/// The axis of a weight that groups divide, if it can have any.
std::optional<int64_t> getGroupAxis(const StoredTensor &weight);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CHOOSE_ENCODER_H
