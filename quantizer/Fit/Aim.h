//===- Aim.h - Weights that suit a layer's rounded inputs -------*- C++ -*-===//

#ifndef PQ_QUANTIZER_FIT_AIM_H
#define PQ_QUANTIZER_FIT_AIM_H

#include "quantizer/Measure/InputMoments.h"
#include "quantizer/Numerics/WeightMatrix.h"

namespace pq::quantizer {

/// What to round in place of a weight whose inputs have errors of their own.
struct Aim {
  /// From those inputs, these give nearly the FP32 products.
  WeightMatrix weights;
  InputMoments moments;
  /// What each row's product lacks on average, if the moments are centred.
  std::vector<float> meanErrors;
};

/// Regresses the error of a layer's products on its rounded inputs.
class AimFitter {
public:
  AimFitter(WeightMatrix exact, int64_t groups);

  /// Takes one patch of the FP32 network, and the same of the rounded one.
  void add(llvm::ArrayRef<float> exact, llvm::ArrayRef<float> rounded);

  /// Absent where there are no moments.
  std::optional<Aim> finish(bool centred);

private:
  /// Neighbouring rows of one group.
  struct Panel {
    int64_t group;
    int64_t first;
    int64_t height;
  };

  /// On every core.
  void forEachPanel(llvm::function_ref<void(Panel)> visit) const;
  void flush();
  void correct(Panel panel, const InputMoments &moments, double trust);

  WeightMatrix weights;
  int64_t groups;
  int64_t rows = weights.getRows();
  int64_t columns = weights.getColumns();
  /// The rest are column-major.
  std::vector<float> byColumns;
  MomentSums sums;
  std::vector<float> inputs;
  std::vector<float> inputErrors;
  /// The sum of each input times each row's error, with a column for each row.
  std::vector<float> products;
  std::vector<double> errorSums;
  int64_t count = 0;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_FIT_AIM_H
