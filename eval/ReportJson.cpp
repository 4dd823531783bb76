//===- ReportJson.cpp - Writes report.json --------------------------------===//

#include "eval/Json.h"
#include "eval/Report.h"
#include "eval/Text.h"

using namespace pq;
using namespace pq::eval;

static const char *getName(DataRole role) {
  switch (role) {
  case DataRole::Evaluation:
    return "evaluation";
  case DataRole::Calibration:
    return "calibration";
  case DataRole::Synthetic:
    return "synthetic";
  }
  llvm_unreachable("unknown role");
}

static Json withError(Json subject, const ErrorMeter &error) {
  subject["sqnr_db"] = error.getDecibels();
  subject["max_error"] = error.getLargestError();
  subject["exact"] = error.isExact();
  subject["nans"] = error.getNaNs();
  subject["non_finite_mismatches"] = error.getNonFiniteMismatches();
  return subject;
}

static Json describe(const TopOne &top, int64_t samples) {
  auto percent = [](int64_t part, int64_t whole) {
    return whole == 0 ? Json() : Json(getPercent(part, whole));
  };
  return {{"output", top.output},
          {"agreement_percent", percent(top.agreeing, samples)},
          {"library_percent", percent(top.correct, top.labelled)},
          {"fp32_percent", percent(top.referenceCorrect, top.labelled)}};
}

static Json describe(const Report &report, const Comparison &comparison) {
  Json outputs = Json::array();
  for (const auto &[name, error] : comparison.outputs)
    outputs.push_back(withError({{"name", name}}, error));
  Json layers = Json::array();
  for (const auto &[layer, error] : comparison.layers)
    layers.push_back(withError({{"name", layer.tensor.name},
                                {"nodes", layer.nodes},
                                {"format", layer.getFormatName()}},
                               error));
  return {
      {"data", getName(report.dataRole)},
      {"data_path", report.dataPath.empty() ? Json() : Json(report.dataPath)},
      {"samples", comparison.samples},
      {"top1", comparison.topOne
                   ? describe(*comparison.topOne, comparison.samples)
                   : Json()},
      {"outputs", std::move(outputs)},
      {"layers", std::move(layers)},
      {"latency",
       {{"library", toJson(comparison.latency)},
        {"fp32", toJson(comparison.referenceLatency)}}}};
}

std::string eval::formatJson(const Report &report) {
  Json document = {
      {"version", Report::formatVersion},
      {"name", report.name},
      {"target", report.target},
      {"model", {{"path", report.modelPath}, {"sha256", report.modelHash}}},
      {"formats",
       {{"weights", report.weightFormats},
        {"activations", report.activationFormats}}},
      {"memory", toJson(report.footprint)},
      {"comparison",
       report.comparison ? describe(report, *report.comparison) : Json()}};
  if (!report.comparison)
    document["why_skipped"] = report.whySkipped;
  return dump(document);
}
