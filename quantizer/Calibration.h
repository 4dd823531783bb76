//===- Calibration.h - Chooses plans for a network ------------------------===//

#ifndef PQ_QUANTIZER_CALIBRATION_H
#define PQ_QUANTIZER_CALIBRATION_H

#include "quantizer/Choose/ChooseWidths.h"
#include "quantizer/Choose/SimulateBaseline.h"
#include "quantizer/Plan/Plan.h"

namespace pq::quantizer {

/// Keeps what the samples showed, so that further requests are quick.
class Calibration {
public:
  /// Called before each slow step.
  using Progress = std::function<void(const llvm::Twine &)>;

  /// `dataset` is null where there is no calibration data. It and `inventory`
  /// must outlive this object.
  Calibration(const Inventory &inventory, CalibrationSet *dataset,
              Progress progress, Advance advance = ignoreAdvance)
      : inventory(inventory), progress(std::move(progress)),
        advance(std::move(advance)) {
    if (dataset)
      this->dataset.emplace(*dataset, outliers);
  }

  /// Takes an input to be the same in every sample, so that the tensors that
  /// depend on it count as uncalibrated. Returns whether there are any. It must
  /// come before the first plan.
  bool distrustInput(unsigned input);

  /// Chooses a format for each stored tensor. `judge` serves a budget, and may
  /// be null without one. With a null `checker` the widths are only predicted.
  /// The caller fills in the plan's `name` and `model`.
  llvm::Expected<Plan> choosePlan(const Request &request, Judge *judge,
                                  Checker *checker = nullptr);

  /// The samples that have been left out, since they would set the scales.
  const Outliers &getOutliers() const { return outliers; }

  /// The rounded tensors of a plan in the inventory's order, by the output
  /// error that each causes on `samples`, the worst first.
  llvm::Expected<std::vector<Culprit>>
  findCulprits(const Plan &plan, CalibrationSet &samples, SampleChoice choice);

  /// It needs data, and the result must not outlive this object.
  llvm::Expected<Simulation> simulate(Baseline baseline, Techniques techniques);

private:
  llvm::Error prepareSimulator(CalibrationSet &samples);
  llvm::Expected<Statistics> observe(StatisticsOptions options);
  llvm::Expected<const Statistics &> getStatistics(StatisticsOptions options,
                                                   bool needsSamples);
  llvm::Expected<Sensitivity> findNoises(const Plan &plan);
  llvm::Expected<Sensitivity>
  measureNoises(const Plan &plan, CalibrationSet &samples, SampleChoice choice);
  llvm::Expected<Widths> chooseWidths(const WidthProblem &problem,
                                      const Budget &budget, Judge *judge,
                                      Checker *checker);
  llvm::Expected<Plan> searchPlan(Planner &planner, const Request &request,
                                  bool hasNarrowActivations, Judge *judge,
                                  Checker *checker);
  llvm::Error reconstructPlan(Planner &planner, Plan &plan);

  const Inventory &inventory;
  Outliers outliers;
  std::optional<InlierSamples> dataset;
  bool isScreened = false;
  /// The tensors that depend on a constant input.
  std::vector<size_t> distrusted;
  Progress progress;
  Advance advance;
  std::unique_ptr<Simulator> simulator;
  std::map<std::pair<StatisticsOptions, bool>, Statistics> cachedStatistics;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_CALIBRATION_H
