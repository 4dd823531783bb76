//===- ReportJson.cpp - Writes report.json --------------------------------===//

#include "eval/Json.h"
#include "eval/Report.h"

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

static Json describe(const Report &report, const Comparison &comparison) {
  Json document = merge(
      {{"data", getName(report.dataRole)},
       {"data_path", report.dataPath.empty() ? Json() : Json(report.dataPath)}},
      toJson(comparison));
  Json &layers = document["layers"] = Json::array();
  for (const auto &[layer, error] : comparison.layers)
    layers.push_back(merge({{"name", layer.tensor.name},
                            {"nodes", layer.nodes},
                            {"format", layer.getFormatName()}},
                           toJson(error)));
  document["latency"] = {{"library", toJson(comparison.latency)},
                         {"fp32", toJson(comparison.referenceLatency)}};
  return document;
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
