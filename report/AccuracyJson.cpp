//===- AccuracyJson.cpp - The figures of a comparison, as JSON ------------===//

#include "eval/Accuracy.h"
#include "report/Json.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;
using namespace pq::report;

/// It is one sample's error, and all its digits would identify that sample.
static double roundLargestError(double error) {
  return std::strtod(formatNumber("%.4g", error).c_str(), nullptr);
}

Json report::toJson(const ErrorMeter &error) {
  return {{"sqnr_db", error.getDecibels()},
          {"cosine", error.getCosine()},
          {"max_error", roundLargestError(error.getLargestError())},
          {"exact", error.isExact()},
          {"nans", error.getNaNs()},
          {"non_finite_mismatches", error.getNonFiniteMismatches()}};
}

static Json describe(const std::optional<Interval> &interval) {
  return interval ? Json::array({interval->low, interval->high}) : Json();
}

static Json describe(const PairedCounts &counts) {
  const bool known = counts.trials != 0;
  return {{"library_percent", known ? Json(counts.getPercent()) : Json()},
          {"fp32_percent", known ? Json(counts.getReferencePercent()) : Json()},
          {"change_points", known ? Json(counts.getChange()) : Json()},
          {"change_interval", known ? describe(counts.getInterval()) : Json()}};
}

static Json describe(const Perplexity &perplexity) {
  const ScoreMeter &scores = perplexity.scores;
  return {{"output", perplexity.output},
          {"targets", perplexity.labelled ? "labels" : "next_token"},
          {"tokens", scores.getTargets()},
          {"library", scores.getPerplexity()},
          {"fp32", scores.getReferencePerplexity()},
          {"change_percent", scores.getPerplexityChange()},
          {"change_interval", describe(scores.getPerplexityInterval())},
          {"agreement_percent",
           getPercent(perplexity.agreeing, scores.getTargets())}};
}

static Json describe(const ChannelErrors &channels) {
  Json worst = Json::array();
  for (const ChannelError &channel : channels.worst)
    worst.push_back({{"index", channel.index},
                     {"sqnr_db", channel.decibels},
                     {"error_share", channel.share}});
  return {{"axis", channels.axis},
          {"count", channels.count},
          {"worst", std::move(worst)}};
}

static Json describe(const quantizer::Fidelity &fidelity) {
  Json document = {{"quantities", nullptr},
                   {"decisions", nullptr},
                   {"equal_percent", nullptr},
                   {"kl_nats", nullptr}};
  if (const auto &quantities = fidelity.quantities) {
    const bool isChannel = quantities->axis >= 0;
    document["quantities"] = {
        {"db", quantities->decibels},
        {"about_mean", quantities->isAboutMean},
        {"axis", isChannel ? Json(quantities->axis) : Json()},
        {"index", isChannel ? Json(quantities->index) : Json()}};
  }
  if (const auto &decisions = fidelity.decisions)
    document["decisions"] = {{"changed_percent", 100 * decisions->changed},
                             {"db", decisions->decibels}};
  if (fidelity.equal)
    document["equal_percent"] = 100 * *fidelity.equal;
  if (fidelity.divergence)
    document["kl_nats"] = *fidelity.divergence;
  return document;
}

static Json describeDivergence(const Accuracy &accuracy) {
  const ScoreMeter *scores = accuracy.getScores();
  if (!scores)
    return nullptr;
  return {{"output", accuracy.perplexity ? accuracy.perplexity->output
                                         : accuracy.topOne->output},
          {"scores", scores->holdsProbabilities() ? "probabilities" : "logits"},
          {"nats", scores->getDivergence()}};
}

Json report::toJson(const Accuracy &accuracy) {
  Json document = {{"samples", accuracy.samples},
                   {"top1", nullptr},
                   {"top5", nullptr},
                   {"kl_divergence", describeDivergence(accuracy)},
                   {"perplexity", nullptr},
                   {"outputs", Json::array()}};
  if (const std::optional<TopOne> &top = accuracy.topOne) {
    document["top1"] =
        merge({{"output", top->output},
               {"agreement_percent", getPercent(top->agreeing, top->rows)}},
              describe(top->first));
    if (top->firstFive.trials != 0)
      document["top5"] = describe(top->firstFive);
  }
  if (accuracy.perplexity)
    document["perplexity"] = describe(*accuracy.perplexity);
  for (const OutputError &output : accuracy.outputs) {
    Json entry = merge({{"name", output.name}}, toJson(output.error));
    entry["channels"] = output.channels ? describe(*output.channels) : Json();
    entry["fidelity"] = describe(output.fidelity);
    document["outputs"].push_back(std::move(entry));
    if (&output == &accuracy.getWorstOutput())
      document["worst_output"] = document["outputs"].size() - 1;
  }
  return document;
}
