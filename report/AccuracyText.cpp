//===- AccuracyText.cpp - The figures of a comparison, as text ------------===//

#include "report/AccuracyText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::eval;
using namespace pq::report;

std::string report::formatDecibels(double decibels) {
  if (std::isinf(decibels))
    return decibels > 0 ? "exact" : "-inf";
  return formatv("{0:F1}", decibels);
}

std::string
report::describe(const quantizer::Fidelity::Quantities &quantities) {
  if (quantities.decibels == INFINITY)
    return "exact";
  std::string text = formatDecibels(quantities.decibels) + " dB";
  if (quantities.isAboutMean)
    text += " about its mean";
  if (quantities.axis >= 0)
    text += formatv(", in channel {0} of axis {1}", quantities.index,
                    quantities.axis);
  return text;
}

std::string report::describe(const quantizer::Fidelity &fidelity) {
  SmallVector<std::string> parts;
  if (fidelity.quantities)
    parts.push_back(describe(*fidelity.quantities));
  if (fidelity.decisions)
    parts.push_back(formatNumber("%.2f%% of the decisions change, by margin",
                                 100 * fidelity.decisions->changed));
  if (fidelity.equal)
    parts.push_back(formatNumber("%.2f%% equal", 100 * *fidelity.equal));
  if (fidelity.divergence)
    parts.push_back(formatNumber("KL %.2e", *fidelity.divergence));
  return join(parts, "; ");
}

std::string report::formatCosine(double cosine) {
  return std::isnan(cosine) ? "-" : formatNumber("%.6f", cosine);
}

static std::string formatChange(double change,
                                const std::optional<Interval> &interval,
                                const char *pattern) {
  std::string text = formatNumber(pattern, change);
  if (interval)
    text += " (" + formatNumber(pattern, interval->low) + " to " +
            formatNumber(pattern, interval->high) + ")";
  return text;
}

static Figure describeCounts(StringRef name, const PairedCounts &counts) {
  return {name.str(), formatNumber("%.1f%%", counts.getPercent()),
          formatNumber("%.1f%%", counts.getReferencePercent()),
          formatChange(counts.getChange(), counts.getInterval(), "%+.1f")};
}

std::vector<Figure> report::listFigures(const Accuracy &accuracy) {
  std::vector<Figure> figures;
  if (const std::optional<TopOne> &top = accuracy.topOne) {
    if (top->first.trials != 0)
      figures.push_back(describeCounts("top-1", top->first));
    if (top->firstFive.trials != 0)
      figures.push_back(describeCounts("top-5", top->firstFive));
    figures.push_back({"agreement", formatPercent(top->agreeing, top->rows)});
  }
  if (const std::optional<Perplexity> &perplexity = accuracy.perplexity) {
    const ScoreMeter &scores = perplexity->scores;
    figures.push_back(
        {"perplexity", formatNumber("%.5g", scores.getPerplexity()),
         formatNumber("%.5g", scores.getReferencePerplexity()),
         formatChange(scores.getPerplexityChange(),
                      scores.getPerplexityInterval(), "%+.2f%%")});
    figures.push_back({"token agreement", formatPercent(perplexity->agreeing,
                                                        scores.getTargets())});
  }
  if (const ScoreMeter *scores = accuracy.getScores())
    figures.push_back({"KL", formatNumber("%.2e", scores->getDivergence())});
  return figures;
}

/// Only the chief figure has its change, so that a row fits on a screen.
static bool showsChange(const Figure &figure) {
  return !figure.change.empty() && figure.name != "top-5";
}

static Table startTable(std::vector<std::string> headings,
                        const Accuracy &example) {
  append_values(headings, "dB", "cosine");
  for (const Figure &figure : listFigures(example)) {
    headings.push_back(figure.name);
    if (showsChange(figure))
      headings.emplace_back("change (95%)");
  }
  Table table('l' + std::string(headings.size() - 1, 'r'));
  table.addRow(headings);
  return table;
}

AccuracyTable::AccuracyTable(std::vector<std::string> headings,
                             const Accuracy &example)
    : table(startTable(std::move(headings), example)) {}

void AccuracyTable::addRow(std::vector<std::string> cells,
                           const Accuracy &accuracy, bool isReference) {
  auto addError = [&](const std::string &text) {
    cells.push_back(isReference ? "" : text);
  };
  const ErrorMeter &error = accuracy.getWorstOutput().error;
  addError(formatDecibels(error.getDecibels()));
  addError(formatCosine(error.getCosine()));
  for (const Figure &figure : listFigures(accuracy)) {
    cells.push_back(isReference ? figure.reference : figure.value);
    if (showsChange(figure))
      addError(figure.change);
  }
  table.addRow(cells);
}
