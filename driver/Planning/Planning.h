//===- Planning.h - One calibration, which serves many requests -----------===//

#ifndef PQ_DRIVER_PLANNING_PLANNING_H
#define PQ_DRIVER_PLANNING_PLANNING_H

#include "data/Dataset.h"
#include "driver/Model/Network.h"
#include "driver/Options/Options.h"
#include "quantizer/Plan/Baseline.h"
#include "quantizer/Plan/Culprit.h"

namespace pq::driver {

class Planning {
public:
  /// `data` is null where there is no calibration data.
  Planning(Network &network, const codegen::Target &target,
           const eval::Dataset *data, llvm::StringRef dataPath,
           const Listener &listener);
  ~Planning();

  /// Under a budget that nothing meets, this is the nearest plan. The caller
  /// fills in its `name` and `model`. If `fallen` is not null, free tensors are
  /// widened until accuracy holds on those samples too.
  llvm::Expected<quantizer::Plan> choosePlan(const quantizer::Request &request,
                                             const Metric &metric,
                                             eval::SampleSource *fallen);

  /// The calibration samples that the plans so far have left out.
  std::set<int64_t> getOutliers() const;

  /// False if there is no calibration data, or if it is no evidence.
  llvm::Expected<bool> hasEvidence();

  /// The tensors that spoil the outputs under `plan`, which `choosePlan` made,
  /// on `samples`, the worst first.
  llvm::Expected<std::vector<quantizer::Culprit>>
  findCulprits(const quantizer::Plan &plan, eval::SampleSource &samples);

  struct Simulation {
    /// Runs the FP32 kernels and rounds between them. It ignores observers,
    /// holds the weights as floats, and must not outlive the Planning.
    eval::Runner runner;
    /// What the weights, scales and biases would take.
    int64_t weightBytes;
  };

  /// Stores in `baseline` all that may be a posit, calibrated with
  /// `techniques`. It needs data.
  llvm::Expected<Simulation> simulate(quantizer::Baseline baseline,
                                      const quantizer::Techniques &techniques);

  /// The multiply-adds of one sample, and the elements that it stores.
  int64_t getWork() const;

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace pq::driver

#endif // PQ_DRIVER_PLANNING_PLANNING_H
