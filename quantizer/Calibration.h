//===- Calibration.h - Chooses plans for a network ------------------------===//

#ifndef PQ_QUANTIZER_CALIBRATION_H
#define PQ_QUANTIZER_CALIBRATION_H

#include "quantizer/Choose/SimulateBaseline.h"
#include "quantizer/Culprit.h"

namespace pq::quantizer {

/// Keeps what the samples showed, so that further requests are quick.
class Calibration {
public:
  /// Hears of each slow step.
  using Progress = std::function<void(const llvm::Twine &)>;

  /// `module` holds a fused FP32 network, and `runner` is null where there is
  /// no calibration data. Both must outlive the result.
  static llvm::Expected<std::unique_ptr<Calibration>>
  create(mlir::ModuleOp module, Runner *runner, Progress progress,
         Advance advance = ignoreAdvance);

  /// Chooses a format for each stored tensor. `judge` serves a budget, and may
  /// be null without one. The caller fills in the plan's `name` and `model`.
  llvm::Expected<Plan> choosePlan(const Request &request, Judge *judge);

  // These need data.

  /// The rounded tensors of a plan that `choosePlan` made, the worst first.
  llvm::Expected<std::vector<Culprit>> findCulprits(const Plan &plan);

  /// The result must not outlive this object.
  llvm::Expected<Simulation> simulate(Baseline baseline, Techniques techniques);

  int64_t getWork() const { return inventory.getWork(); }

private:
  Calibration(mlir::func::FuncOp network, Runner *runner, Progress progress,
              Advance advance)
      : inventory(network), runner(runner), progress(std::move(progress)),
        advance(std::move(advance)),
        blankSurvey(inventory.getTensors().size()) {}

  llvm::Error prepareSimulator();
  llvm::Expected<const Survey &> getSurvey(SurveyOptions options);
  llvm::Expected<std::vector<double>> findNoises(const Plan &plan);

  Inventory inventory;
  Runner *runner;
  Progress progress;
  Advance advance;
  std::unique_ptr<Simulator> simulator;
  std::map<SurveyOptions, Survey> surveys;
  Survey blankSurvey;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CALIBRATION_H
