//===- Verdict.cpp - What a report comes to, in plain words ---------------===//

#include "report/Verdict.h"

#include "report/AccuracyText.h"
#include "report/Diagnosis.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::eval;
using namespace pq::report;

using Tone = Verdict::Tone;

/// Joins the lines of what was written for a terminal.
static std::string unwrap(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

static std::string describeError(const Accuracy &accuracy) {
  const double decibels = accuracy.getWorstDecibels();
  const char *subject =
      accuracy.outputs.size() == 1 ? "The output" : "The furthest output";
  if (accuracy.getWorstOutput().error.getNonFiniteMismatches() != 0)
    return formatv("{0} differs from FP32's by a NaN or an infinity.", subject);
  if (std::isinf(decibels))
    return decibels > 0
               ? "The results equal FP32's exactly."
               : formatv("{0} is not zero, as FP32's is.", subject).str();
  const double percent = 100 * std::pow(10, -decibels / 20);
  const std::string size =
      percent < 0.001 ? "under 0.001"
                      : formatNumber(percent < 10 ? "%.2g" : "%.0f", percent);
  return formatv("{0} differs from FP32's by {1}% ({2} dB).", subject, size,
                 formatDecibels(decibels));
}

static std::string describeAccuracy(const Accuracy &accuracy) {
  std::string text;
  if (const PairedCounts *top = accuracy.getLabelledTopOne())
    text = formatv("Top-1 is {0:F1}%, against {1:F1}% in FP32. ",
                   top->getPercent(), top->getReferencePercent());
  else if (accuracy.topOne)
    text = formatv(
        "It chooses the same class as FP32 on {0} of the samples. ",
        formatPercent(accuracy.topOne->agreeing, accuracy.topOne->rows));
  else if (const std::optional<Perplexity> &perplexity = accuracy.perplexity)
    text = formatv(
        "Perplexity is {0}, against {1} in FP32. ",
        formatNumber("%.5g", perplexity->scores.getPerplexity()),
        formatNumber("%.5g", perplexity->scores.getReferencePerplexity()));
  text += describeError(accuracy);
  const OutputError &worst = *std::ranges::max_element(
      accuracy.outputs, {},
      [](const OutputError &output) { return output.fidelity.noise; });
  if (const auto &quantities = worst.fidelity.quantities;
      quantities && quantities->isAboutMean && worst.fidelity.noise > 0)
    text += " Output '" + worst.name + "' is at " + describe(*quantities) + ".";
  return text;
}

static std::string describeSize(const Footprint &bytes) {
  if (bytes.fp32WeightBytes == 0)
    return "The model has no weights.";
  return formatv("The weights take {0} of FP32's bytes.",
                 formatPercent(bytes.weightBytes, bytes.fp32WeightBytes));
}

static Verdict chooseHeadline(const Report &report) {
  const auto misses = count_if(
      report.budgets, [](const BudgetCheck &check) { return !check.met; });
  if (misses != 0)
    return {Tone::Bad, misses == 1
                           ? "A budget is missed."
                           : formatv("{0} budgets are missed.", misses).str()};
  if (!report.comparison)
    return {Tone::Unsure, "Accuracy was not measured."};
  if (const std::string symptom = findSymptom(report); !symptom.empty())
    return {Tone::Bad, "Accuracy fell: " + symptom + "."};
  if (report.dataRole == DataRole::Synthetic ||
      !report.comparison->isEvidence())
    return {Tone::Unsure, "Accuracy on real data is not known."};
  if (report.comparison->samples == 1)
    return {Tone::Unsure, "One sample is too few to show that accuracy holds."};
  const bool isFair = report.dataRole == DataRole::Evaluation;
  const Tone tone = isFair ? Tone::Good : Tone::Unsure;
  const std::string ending = isFair ? "." : " on the calibration samples.";
  if (any_of(report.budgets,
             [](const BudgetCheck &check) { return check.unit != "bytes"; }))
    return {tone, "Accuracy is within its budget" + ending};
  return {.tone = tone,
          .headline = "Accuracy holds" + ending,
          .rule = describeHolding(*report.comparison)};
}

std::string report::describeInt8(const Report &report) {
  if (const std::string win = describeInt8Win(report);
      !win.empty() || !report.baselines)
    return unwrap(win);
  for (const Simulated &entry : report.baselines->simulated)
    if (entry.format == quantizer::Baseline::getInt8())
      return formatv(
          "Simulated int8 reaches {0} dB against the library's {1}, with {2} "
          "of weights against {3}.",
          formatDecibels(entry.accuracy.getWorstDecibels()),
          formatDecibels(report.baselines->library.getWorstDecibels()),
          formatCount(entry.weightBytes, "byte"),
          formatCount(report.footprint.weightBytes));
  return "";
}

Verdict report::reachVerdict(const Report &report) {
  Verdict verdict = chooseHeadline(report);
  std::vector<std::string> &paragraphs = verdict.paragraphs;
  for (const BudgetCheck &check : report.budgets)
    paragraphs.push_back(
        formatv("{0} is {1}: the limit is {2}, and this build reaches {3}.",
                check.option, check.met ? "met" : "missed", check.formatLimit(),
                check.formatMeasured()));
  if (!report.comparison) {
    append_values(paragraphs,
                  "Not compared with FP32: " + report.whySkipped + ".",
                  describeSize(report.footprint));
    return verdict;
  }
  append_values(paragraphs,
                describeAccuracy(*report.comparison) + " " +
                    describeSize(report.footprint),
                describeInt8(report), unwrap(describeSamples(report)));
  if (const std::optional<Diagnosis> &diagnosis = report.diagnosis) {
    const bool isTold =
        StringRef(verdict.headline).contains(diagnosis->symptom);
    paragraphs.push_back(
        (isTold ? "" : "Accuracy fell: " + diagnosis->symptom + ". ") +
        diagnosis->advice);
    verdict.options = quoteForShell(diagnosis->options);
  }
  return verdict;
}

/// As if the row were a build of its own.
static Report isolate(const SweepRow &row, const SweepReport &sweep) {
  Report report;
  report.footprint = row.footprint;
  report.comparison = Comparison{row.accuracy, /*layers=*/{}};
  report.baselines = {sweep.reference, row.accuracy, sweep.simulated};
  return report;
}

Verdict report::reachVerdict(const SweepReport &report) {
  auto falls = [&](const SweepRow &row) {
    return !findSymptom(isolate(row, report)).empty();
  };
  // The smallest that holds; or else the closest.
  const SweepRow &best =
      *std::ranges::min_element(report.rows, {}, [&](const SweepRow &row) {
        return std::pair(falls(row) ? INT64_MAX : row.footprint.weightBytes,
                         -row.accuracy.getWorstDecibels());
      });
  Verdict verdict;
  if (report.dataRole == DataRole::Synthetic || !report.reference.isEvidence())
    verdict = {Tone::Unsure, "Accuracy on real data is not known."};
  else if (falls(best))
    verdict = {Tone::Bad, "Accuracy falls in each of these formats."};
  else
    verdict = {report.dataRole == DataRole::Evaluation ? Tone::Good
                                                       : Tone::Unsure,
               formatv("Format {0} is the smallest in which accuracy holds.",
                       best.format)};
  verdict.paragraphs = {formatv("These figures are for format {0}{1}. {2} {3}",
                                best.format, falls(best) ? ", the closest" : "",
                                describeAccuracy(best.accuracy),
                                describeSize(best.footprint)),
                        describeInt8(isolate(best, report)),
                        unwrap(describeData(report.dataRole, report.dataPath,
                                            report.reference.samples))};
  if (report.dataRole != DataRole::Synthetic)
    verdict.rule = describeHolding(best.accuracy);
  return verdict;
}
