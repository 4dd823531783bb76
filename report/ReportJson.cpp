//===- ReportJson.cpp - Writes report.json --------------------------------===//

#include "report/Json.h"
#include "report/Report.h"

using namespace pq;
using namespace pq::eval;
using namespace pq::report;

static Json describe(const Emulation &emulation) {
  return {{"program", emulation.program},
          {"samples", emulation.samples},
          {"available_samples", emulation.availableSamples},
          {"host_stands_in", emulation.ranOnHost}};
}

static Json describe(const Report &report, const Comparison &comparison) {
  Json document = merge(
      {{"data", getName(report.dataRole)},
       {"data_path", report.dataPath.empty() ? Json() : Json(report.dataPath)},
       {"data_chose_widths", report.dataChoseWidths}},
      toJson(comparison));
  Json &layers = document["layers"] = Json::array();
  for (const auto &[layer, error] : comparison.layers)
    if (!error.isUnused())
      layers.push_back(merge({{"name", layer.tensor.name},
                              {"nodes", layer.nodes},
                              {"format", layer.getFormatName()}},
                             toJson(error)));
  document["latency"] =
      comparison.latency ? Json{{"library", toJson(*comparison.latency)},
                                {"fp32", toJson(*comparison.referenceLatency)}}
                         : Json();
  document["stand_in"] = report.twin.empty() ? Json() : Json(report.twin);
  document["emulation"] =
      report.emulation ? describe(*report.emulation) : Json();
  return document;
}

static Json describe(const Report &report, const Baselines &baselines) {
  return {{"samples", baselines.library.samples},
          {"int8_wins",
           baselines.findWinningInt8(report.footprint.weightBytes) != nullptr},
          {"library", toJson(baselines.library)},
          {"simulated", toJsonArray(baselines.simulated, toJson)}};
}

static Json describe(const Sensitivity &row) {
  return {{"tensor", row.tensor},
          {"kind", toString(row.kind).str()},
          {"format", row.format},
          {"error_share", row.share},
          {"alone_db", orNull(row.aloneDb)}};
}

static Json describe(const Diagnosis &diagnosis) {
  Json culprits = Json::array();
  for (const quantizer::Culprit &culprit : diagnosis.culprits)
    culprits.push_back({{"tensor", culprit.tensor},
                        {"kind", toString(culprit.kind).str()},
                        {"nodes", culprit.nodes},
                        {"format", quantizer::toString(culprit.format)},
                        {"error_share", culprit.share},
                        {"alone_db", culprit.aloneDb}});
  return {{"symptom", diagnosis.symptom},
          {"culprits", std::move(culprits)},
          {"advice", diagnosis.advice},
          {"options", diagnosis.options}};
}

static Json describe(const BudgetCheck &check) {
  auto number = [&](double value) {
    return check.unit == "bytes" ? Json(static_cast<int64_t>(value))
                                 : Json(value);
  };
  return {{"option", check.option},       {"unit", check.unit},
          {"limit", number(check.limit)}, {"measured", number(check.measured)},
          {"is_bound", check.isBound},    {"met", check.met}};
}

static Json describe(const codegen::Usage &usage) {
  Json files = Json::array();
  for (const auto &[name, purpose] : usage.files)
    files.push_back({{"name", name}, {"purpose", purpose}});
  return {{"files", std::move(files)},
          {"call", usage.call},
          {"link", usage.link},
          {"example", usage.example}};
}

Json report::toJson(const Report &report) {
  Json document = merge(
      {{"version", Report::formatVersion},
       {"name", report.name},
       {"target", report.target},
       {"threads", report.threads},
       {"model", {{"path", report.modelPath}, {"sha256", report.modelHash}}}},
      toJson(report.storage, report.footprint));
  Json &kept = document["kept_wide"] = Json::array();
  for (const auto &[tensor, format, reason] : report.storage.kept)
    kept.push_back(
        {{"tensor", tensor}, {"format", format}, {"reason", reason}});
  document["comparison"] =
      report.comparison ? describe(report, *report.comparison) : Json();
  if (!report.comparison)
    document["why_skipped"] = report.whySkipped;
  document["baselines"] =
      report.baselines ? describe(report, *report.baselines) : Json();
  document["sensitivity"] =
      report.sensitivity ? toJsonArray(*report.sensitivity, describe) : Json();
  document["diagnosis"] =
      report.diagnosis ? describe(*report.diagnosis) : Json();
  document["budgets"] = toJsonArray(report.budgets, describe);
  document["usage"] = report.usage ? describe(*report.usage) : Json();
  return document;
}

std::string report::formatJson(const Report &report) {
  return dump(toJson(report));
}
