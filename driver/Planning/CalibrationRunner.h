//===- CalibrationRunner.h - Gives the quantizer samples and code ---------===//

#ifndef PQ_DRIVER_PLANNING_CALIBRATIONRUNNER_H
#define PQ_DRIVER_PLANNING_CALIBRATIONRUNNER_H

#include "data/SampleSource.h"
#include "driver/Model/Network.h"
#include "quantizer/Measure/CalibrationSet.h"

namespace pq::driver {

class CalibrationRunner : public quantizer::CalibrationSet {
public:
  /// `path` is what errors call the samples.
  CalibrationRunner(Network &network, eval::SampleSource &samples,
                    llvm::StringRef path)
      : network(network), samples(samples), path(path) {}

  int64_t countSamples() const override { return samples.size(); }

  llvm::Error forEachSample(
      quantizer::SampleFilter filter,
      llvm::function_ref<int(const quantizer::Inputs &)> visit) override;

  llvm::Expected<quantizer::Program> compile(mlir::ModuleOp module) override;

private:
  Network &network;

  eval::SampleSource &samples;
  std::string path;
};

/// Runs a simulation of the network as it would a library.
eval::Runner openSimulation(Network &network, quantizer::Program program);

} // namespace pq::driver

#endif // PQ_DRIVER_PLANNING_CALIBRATIONRUNNER_H
