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
  llvm::Error import(StageFiles *stages = nullptr);

  /// Fills in the plan's `model`, but not its `name`. If it
  /// `includesEvaluation`, accuracy must hold on `getSamples` too.
  llvm::Expected<quantizer::Plan> choosePlan(const quantizer::Request &asked,
                                             bool includesEvaluation = false);

  /// Leaves calibration's outliers out of a comparison on its samples, where
  /// their error would dominate.
  void dropOutliers();

  /// Adds the formats that the target's posit hardware allows.
  quantizer::Request limitToTarget(quantizer::Request request) const;

  const codegen::Target &getTarget() const { return target; }
  const quantizer::ModelRecord &getRecord() const { return record; }
  Network &getNetwork() { return *network; }
  Planning &getPlanning() { return *planning; }
  llvm::Expected<eval::Runner &> getReference() {
    return network->getReference();
  }

  /// The samples for comparisons: those of --eval, or of --calib, or synthetic.
  eval::SampleSource &getSamples() { return *samples; }
  report::DataRole getDataRole() const { return dataRole; }
  CalibrationSummary summarizeCalibration() const;
  eval::TableForm getTableForm() const {
    return {record.columns, record.labelColumn, record.hasHeader};
  }
  /// Every file and folder that it reads.
  std::vector<Path> listInputs() const;
  /// That of --calib, or else a synthetic one with every size at its bound.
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
  llvm::Error measureBounds();
  llvm::Error bindData();

  codegen::Target target;
  quantizer::ModelRecord record;
  std::optional<importer::OnnxModel> model;
  /// Those that data feeds.
  std::vector<importer::DeclaredInput> inputs;
  std::optional<eval::Dataset> calibrationData;
  std::optional<eval::Dataset> evaluationData;
  std::unique_ptr<Network> network;
  std::optional<Planning> planning;
  std::unique_ptr<eval::SampleSource> samples;
  eval::DataProfile calibrationProfile;
  report::DataRole dataRole = report::DataRole::Synthetic;
  bool hasWarnedOfNoData = false;
};

/// Warns if the samples of `path` repeat the calibration data, or lie far
/// outside its range, and says what they are.
llvm::Expected<report::DataRole>
reviewData(eval::SampleSource &samples, llvm::StringRef path,
           const Signature &signature, const eval::StateNames &states,
           const eval::DataProfile &calibration, const Listener &listener);

} // namespace pq::driver

#endif // PQ_DRIVER_SESSION_SESSION_H
