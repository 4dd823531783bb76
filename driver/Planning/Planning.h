//===- Planning.h - One calibration, which serves many requests -----------===//

#ifndef PQ_DRIVER_PLANNING_PLANNING_H
#define PQ_DRIVER_PLANNING_PLANNING_H

#include "data/Dataset.h"
#include "driver/Model/Network.h"
#include "driver/Options/Listener.h"
#include "driver/Options/Options.h"
#include "driver/Planning/CalibrationRunner.h"
#include "driver/Planning/ConstantInputs.h"
#include "quantizer/Plan/Plan.h"

namespace pq::quantizer {
class Calibration;
} // namespace pq::quantizer

namespace pq::driver {

class Planning {
public:
  /// `data` is null where there is no calibration data.
  Planning(Network &network, const eval::Dataset *data,
           llvm::StringRef dataPath, const Listener &listener);
  ~Planning();

  /// Under a budget that nothing meets, this is the nearest plan. The caller
  /// fills in its `name` and `model`. If `failed` is not null, free tensors are
  /// widened until accuracy holds on those samples too.
  llvm::Expected<quantizer::Plan> choosePlan(const quantizer::Request &request,
                                             const Metric &metric,
                                             eval::SampleSource *failed);

  /// The calibration samples that the plans so far have left out.
  std::set<int64_t> getOutliers() const;

  /// False if there is no calibration data, or if all its inputs are constant.
  llvm::Expected<bool> hasUsableData();

  /// The tensors that spoil the outputs under `plan` on `samples`, the worst
  /// first. Unless it `isThorough`, it takes only a few of them.
  llvm::Expected<std::vector<quantizer::Culprit>>
  findCulprits(const quantizer::Plan &plan, eval::SampleSource &samples,
               bool isThorough);

  /// Measures the FP32 kernels with `baseline` in place of every posit,
  /// calibrated with `techniques`. It needs data.
  llvm::Expected<report::Simulated>
  simulate(quantizer::Baseline baseline,
           const quantizer::Techniques &techniques, eval::Yardstick &yardstick);

  /// The multiply-adds of one sample, and the elements that it stores.
  int64_t getWork() const;

private:
  llvm::Error calibrate();
  llvm::Error openSamples();
  void warnOfOutliers();

  Network &network;
  const eval::Dataset *data;
  std::string dataPath;
  const Listener &listener;

  /// Null unless the data is usable.
  std::unique_ptr<eval::SampleSource> samples;
  std::vector<ConstantInput> constantInputs;
  std::unique_ptr<CalibrationRunner> runner;
  std::unique_ptr<quantizer::Calibration> calibration;
  bool hasWarnedOfOutliers = false;
};

} // namespace pq::driver

#endif // PQ_DRIVER_PLANNING_PLANNING_H
