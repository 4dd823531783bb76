//===- Session.h - A model and its data, ready for planning ---------------===//

#ifndef PQ_DRIVER_SESSION_SESSION_H
#define PQ_DRIVER_SESSION_SESSION_H

#include "driver/Folder/Manifest.h"
#include "driver/Planning/Planning.h"

namespace pq::driver {

/// The first steps of `quantize` and of `sweep`.
class Session {
public:
  Session(const ModelOptions &options, const Listener &listener)
      : options(options), listener(listener) {}

  /// Reads the model and opens the data. A `saved` plan, if not null, fixes the
  /// sizes, the cut and the states.
  llvm::Error open(const quantizer::Plan *saved);

  /// Imports the model and fits the data to it, so that data that does not fit
  /// is refused before the slow steps.
  llvm::Error import(StageFiles &stages);

  /// Fills in the plan's `model`, but not its `name`. If it `heedsComparison`,
  /// accuracy is made to hold on the samples for comparisons too.
  llvm::Expected<quantizer::Plan> choosePlan(const quantizer::Request &asked,
                                             bool heedsComparison = false);

  /// Leaves calibration's outliers out of a comparison on its samples, where
  /// they would hide all others.
  void dropOutliers();

  /// Adds the formats that the target's posit hardware allows.
  quantizer::Request limitToTarget(quantizer::Request request) const;

  const codegen::Target &getTarget() const { return target; }
  const quantizer::ModelRecord &getRecord() const { return record; }
  Network &getNetwork() { return *network; }
  Planning &getPlanning();
  llvm::Expected<eval::Runner &> getReference() {
    return network->getReference(target);
  }

  /// The samples for comparisons: those of --eval, or of --calib, or synthetic.
  eval::SampleSource &getSamples() { return *samples; }
  eval::DataRole getDataRole() const { return dataRole; }
  CalibrationSummary summarizeCalibration() const;
  eval::TableForm getTableForm() const {
    return {record.columns, record.labelColumn, record.hasHeader};
  }
  /// Every file and folder that it reads.
  std::vector<Path> listInputs() const;
  /// That of --calib, or else a synthetic one.
  llvm::Expected<eval::Sample> readFirstSample() const;
  /// Empty for synthetic samples.
  const std::string &getDataPath() const {
    return evaluationData ? options.evaluationPath : options.calibrationPath;
  }

  const ModelOptions &options;
  const Listener &listener;

private:
  llvm::Error loadModel(const quantizer::Plan *saved);
  llvm::Error openData(bool arePinsFixed);
  llvm::Error bindData();

  codegen::Target target;
  quantizer::ModelRecord record;
  std::optional<importer::OnnxModel> model;
  std::optional<eval::Dataset> calibrationData;
  std::optional<eval::Dataset> evaluationData;
  std::unique_ptr<Network> network;
  std::optional<Planning> planning;
  std::unique_ptr<eval::SampleSource> samples;
  eval::DataProfile calibrationProfile;
  eval::DataRole dataRole = eval::DataRole::Synthetic;
  bool hasWarnedOfNoData = false;
};

} // namespace pq::driver

#endif // PQ_DRIVER_SESSION_SESSION_H
