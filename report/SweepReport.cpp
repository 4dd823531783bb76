//===- SweepReport.cpp - Accuracy against size, for many formats ----------===//

#include "report/SweepReport.h"

#include "report/AccuracyText.h"
#include "report/Json.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;
using namespace pq::report;

bool SweepReport::isParetoOptimal(int64_t weightBytes,
                                  const Accuracy &accuracy) const {
  const double decibels = accuracy.getWorstDecibels();
  auto beats = [&](int64_t rivalBytes, const Accuracy &rival) {
    const double rivalDecibels = rival.getWorstDecibels();
    return rivalBytes <= weightBytes && rivalDecibels >= decibels &&
           (rivalBytes < weightBytes || rivalDecibels > decibels);
  };
  return !beats(fp32WeightBytes, reference) &&
         none_of(rows,
                 [&](const SweepRow &row) {
                   return beats(row.footprint.weightBytes, row.accuracy);
                 }) &&
         none_of(simulated, [&](const Simulated &row) {
           return beats(row.weightBytes, row.accuracy);
         });
}

Json report::toJson(const SweepReport &report) {
  Json rows = Json::array();
  auto add = [&](Json row, int64_t weightBytes, const Accuracy &accuracy) {
    row["worst_sqnr_db"] = accuracy.getWorstDecibels();
    row["unbeaten"] = report.isParetoOptimal(weightBytes, accuracy);
    rows.push_back(std::move(row));
  };
  add(merge({{"format", "FP32"},
             {"simulated", false},
             {"memory",
              {{"weight_bytes", report.fp32WeightBytes},
               {"bits_per_weight", 32}}}},
            toJson(report.reference)),
      report.fp32WeightBytes, report.reference);
  for (const SweepRow &row : report.rows)
    add(merge(merge({{"format", row.format}, {"simulated", false}},
                    toJson(row.storage, row.footprint)),
              toJson(row.accuracy)),
        row.footprint.weightBytes, row.accuracy);
  for (const Simulated &row : report.simulated)
    add(toJson(row), row.weightBytes, row.accuracy);
  return {
      {"version", SweepReport::formatVersion},
      {"target", report.target},
      {"model", {{"path", report.modelPath}, {"sha256", report.modelHash}}},
      {"data", getName(report.dataRole)},
      {"data_path", report.dataPath.empty() ? Json() : Json(report.dataPath)},
      {"samples", report.reference.samples},
      {"rows", std::move(rows)}};
}

std::string report::formatJson(const SweepReport &report) {
  return dump(toJson(report));
}

std::string report::formatText(const SweepReport &report) {
  std::string text;
  raw_string_ostream os(text);
  os << makePrintable(report.modelPath) << " for "
     << makePrintable(report.target) << '\n'
     << describeData(report.dataRole, report.dataPath, report.reference.samples)
     << "\n\n";
  AccuracyTable table({"  format", "bits", "weight bytes", "arena"},
                      report.reference);
  auto add = [&](const Twine &name, std::optional<double> bits,
                 int64_t weightBytes, const std::string &arena,
                 const Accuracy &accuracy) {
    const char *mark =
        report.isParetoOptimal(weightBytes, accuracy) ? "* " : "  ";
    table.addRow({(mark + name).str(), bits ? formatNumber("%.2f", *bits) : "",
                  formatCount(weightBytes), arena},
                 accuracy, /*isReference=*/&accuracy == &report.reference);
  };
  add("FP32", 32, report.fp32WeightBytes, "", report.reference);
  for (const SweepRow &row : report.rows)
    add(row.format, row.storage.bitsPerWeight, row.footprint.weightBytes,
        formatCount(row.footprint.arenaBytes), row.accuracy);
  for (const Simulated &row : report.simulated)
    add(toString(row.format) + " (simulated)", row.format.weights->width,
        row.weightBytes, "", row.accuracy);
  table.print(os);
  os << "\n* No other row beats it on both weight bytes and dB.\n"
     << describeActivations(report.simulated);
  return text;
}
