//===- LibraryChecker.h - Tries a default plan out ------------------------===//

#ifndef PQ_DRIVER_PLANNING_LIBRARYCHECKER_H
#define PQ_DRIVER_PLANNING_LIBRARYCHECKER_H

#include "data/SampleSource.h"
#include "dialect/NN/IR/TensorSpec.h"
#include "driver/Options/Listener.h"
#include "driver/Planning/CalibrationRunner.h"
#include "quantizer/Measure/CalibrationSet.h"
#include "quantizer/Measure/Outliers.h"

namespace pq::driver {

/// Compiles each plan, and runs it on some calibration samples, on probes made
/// of them, and on any `failed` samples, on which an earlier plan lost
/// accuracy.
class LibraryChecker : public quantizer::Checker {
public:
  /// Either kind of samples may be null.
  LibraryChecker(Network &network, eval::SampleSource *calibration,
                 const quantizer::Outliers &outliers,
                 eval::SampleSource *failed, const Listener &listener);
  ~LibraryChecker() override;

  llvm::Expected<std::vector<quantizer::Trial>>
  listTrials(llvm::ArrayRef<quantizer::Probe> probes) override;
  bool followsFall() const override { return failed != nullptr; }
  llvm::Expected<Result> check(const quantizer::Plan &plan,
                               size_t trial) override;
  llvm::Expected<Result> check(quantizer::Program program,
                               size_t trial) override;

private:
  struct SampleSet;

  llvm::Expected<Result> measure(eval::Runner &runner, size_t trial);

  llvm::Expected<std::vector<eval::Sample>> pickSamples(bool areOutliers);
  llvm::Error addCalibrationSets(eval::Runner &reference,
                                 llvm::ArrayRef<quantizer::Probe> probes);

  Network &network;

  eval::SampleSource *calibration;
  const quantizer::Outliers &outliers;
  eval::SampleSource *failed;
  const Listener &listener;
  std::vector<std::unique_ptr<SampleSet>> sets;
  /// The build of the last plan, which is reused while its formats are the
  /// same.
  std::optional<eval::Runner> library;
  std::vector<std::tuple<std::optional<quantizer::Assignment>, bool, bool>>
      assignments;
};

/// Whole numbers and pictures stay as they are, since their range is fixed; if
/// that leaves nothing to change, the result is empty.
std::vector<eval::Sample> applyProbe(quantizer::Probe probe,
                                     llvm::ArrayRef<eval::Sample> samples,
                                     const Signature &signature);

} // namespace pq::driver

#endif // PQ_DRIVER_PLANNING_LIBRARYCHECKER_H
