//===- SweepReport.h - Accuracy against size, for many formats ------------===//

#ifndef PQ_REPORT_SWEEPREPORT_H
#define PQ_REPORT_SWEEPREPORT_H

#include "report/Report.h"

namespace pq::report {

/// A library that was compiled and run.
struct SweepRow {
  /// As the user wrote it.
  std::string format;
  Storage storage;
  Footprint footprint;
  eval::Accuracy accuracy;
};

/// All its figures come from the same samples.
struct SweepReport {
  static constexpr int formatVersion = 1;

  std::string target;
  std::string modelPath;
  std::string modelHash;
  DataRole dataRole = DataRole::Evaluation;
  std::string dataPath;

  int64_t fp32WeightBytes = 0;
  eval::Accuracy reference;
  std::vector<SweepRow> rows;
  std::vector<Simulated> simulated;

  /// Whether these figures lie on the Pareto front of weight bytes and dB.
  bool isParetoOptimal(int64_t weightBytes,
                       const eval::Accuracy &accuracy) const;
};

std::string formatJson(const SweepReport &report);
std::string formatText(const SweepReport &report);

} // namespace pq::report

#endif // PQ_REPORT_SWEEPREPORT_H
