//===- Outliers.h - Finds the samples that would set the scales -----------===//

#ifndef PQ_QUANTIZER_MEASURE_OUTLIERS_H
#define PQ_QUANTIZER_MEASURE_OUTLIERS_H

#include "quantizer/Measure/Simulator.h"

#include <map>

namespace pq::quantizer {

struct Outlier {
  /// Those in which the sample stands out, in order.
  std::vector<std::string> tensors;
  /// Its root mean square in the first, over that of the ordinary samples.
  double factor;
};

/// By the samples' indices.
using Outliers = std::map<int64_t, Outlier>;

/// Keeps the few largest samples of each input and activation.
class OutlierScreen {
public:
  OutlierScreen(const Inventory &inventory, int64_t samples);

  void add(int64_t sample, const Frame &frame);
  Outliers finish() const;

private:
  struct Energies {
    mlir::Value tensor;
    std::string name;
    /// With their samples, the largest first.
    std::vector<std::pair<double, int64_t>> largest = {};
    /// The sum of all the others.
    double rest = 0;

    double sumFrom(size_t rank) const;
  };

  size_t countOutliers(const Energies &own) const;

  int64_t samples;
  size_t maxOutliers;
  std::vector<Energies> energies;
};

/// Another runner's samples, with their indices, but for the outliers.
class InlierSamples : public CalibrationSet {
public:
  InlierSamples(CalibrationSet &all, const Outliers &outliers)
      : all(all), outliers(outliers) {}

  int64_t countSamples() const override { return all.countSamples(); }

  llvm::Error
  forEachSample(SampleFilter filter,
                llvm::function_ref<int(const Inputs &)> visit) override {
    return all.forEachSample(
        [&](int64_t index) {
          return !outliers.contains(index) && filter(index);
        },
        visit);
  }

  llvm::Expected<Program> compile(mlir::ModuleOp module) override {
    return all.compile(module);
  }

private:
  CalibrationSet &all;
  const Outliers &outliers;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_OUTLIERS_H
