//===- LibraryJudge.h - Tries plans out for a budget ----------------------===//

#ifndef PQ_DRIVER_PLANNING_LIBRARYJUDGE_H
#define PQ_DRIVER_PLANNING_LIBRARYJUDGE_H

#include "data/Dataset.h"
#include "driver/Model/Network.h"
#include "driver/Options/Listener.h"
#include "driver/Options/Options.h"
#include "eval/Forecast.h"
#include "quantizer/Measure/CalibrationSet.h"

namespace pq::driver {

/// Compiles each plan, and runs it on calibration samples alone.
class LibraryJudge : public quantizer::Judge {
public:
  /// `data` is null where there is no calibration data.
  LibraryJudge(Network &network, const eval::Dataset *data,
               llvm::StringRef dataPath, const quantizer::Budget &budget,
               const Metric &metric, const Listener &listener)
      : network(network), data(data), dataPath(dataPath), budget(budget),
        metric(metric), listener(listener) {}

  llvm::Expected<Size> measureSize(const quantizer::Plan &plan) override;
  llvm::Expected<Accuracy>
  measureAccuracy(const quantizer::Plan &plan,
                  quantizer::SampleFilter filter) override;
  llvm::Expected<double> measureMetric(const quantizer::Plan &plan) override;

private:
  using Visitor =
      llvm::function_ref<llvm::Error(const eval::Sample &, int64_t)>;

  void announceTrial();

  /// Runs the chosen samples through `runners`, and then visits them.
  llvm::Error run(llvm::ArrayRef<eval::Runner *> runners,
                  quantizer::SampleFilter filter, Visitor visit);
  llvm::Error findMargins(eval::Runner &reference, size_t output);

  Network &network;

  const eval::Dataset *data;
  llvm::StringRef dataPath;
  const quantizer::Budget &budget;
  const Metric &metric;
  const Listener &listener;
  int trials = 0;
  std::optional<eval::Margins> margins;
};

} // namespace pq::driver

#endif // PQ_DRIVER_PLANNING_LIBRARYJUDGE_H
