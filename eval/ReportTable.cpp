//===- ReportTable.cpp - Prints the summary of a report -------------------===//

#include "eval/Report.h"
#include "eval/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr size_t maxLayerRows = 5;
static constexpr size_t maxNameLength = 48;

static std::string formatPercent(int64_t part, int64_t whole) {
  return formatv("{0:F1}%", getPercent(part, whole));
}

static std::string listFormats(const std::map<std::string, int64_t> &counts) {
  SmallVector<std::string> parts;
  for (const auto &[format, count] : counts)
    parts.push_back(
        formatv("{0} in {1}", formatCount(count, "tensor"), format));
  return parts.empty() ? "none stored" : join(parts, ", ");
}

/// Exporters' names can run to hundreds of characters, and differ at the end.
static std::string shorten(StringRef name) {
  if (name.size() <= maxNameLength)
    return name.str();
  auto continuesCharacter = [](char byte) { return (byte & 0xC0) == 0x80; };
  return "..." +
         name.take_back(maxNameLength - 3).drop_while(continuesCharacter).str();
}

static void addErrorRow(Table &table, StringRef name, StringRef format,
                        const ErrorMeter &error) {
  SmallVector<std::string> notes;
  if (error.getNaNs() != 0)
    notes.push_back(formatCount(error.getNaNs()) + " NaN");
  if (error.getNonFiniteMismatches() != 0)
    notes.push_back(formatCount(error.getNonFiniteMismatches()) +
                    " non-finite on one side");
  std::string decibels = formatv("{0:F1}", error.getDecibels());
  if (!std::isfinite(error.getDecibels()))
    decibels = error.isExact() ? "exact" : "-inf";
  std::string largest;
  raw_string_ostream(largest) << llvm::format("%.3g", error.getLargestError());
  table.addRow(
      {shorten(name), format.str(), decibels, largest, join(notes, ", ")});
}

static void printErrors(const Comparison &comparison, raw_ostream &os) {
  Table table("llrrl");
  table.addRow({"output", "", "dB", "largest error"});
  for (const auto &[name, error] : comparison.outputs)
    addErrorRow(table, name, "", error);

  std::vector<const LayerError *> worst;
  for (const LayerError &layer : comparison.layers)
    if (!layer.error.isExact())
      worst.push_back(&layer);
  sort(worst, [](const LayerError *left, const LayerError *right) {
    return std::pair(left->error.getDecibels(), left) <
           std::pair(right->error.getDecibels(), right);
  });
  worst.resize(std::min(worst.size(), maxLayerRows));
  if (!worst.empty()) {
    table.addRow({});
    table.addRow({formatv("furthest layers, of {0}", comparison.layers.size()),
                  "format", "dB", "largest error"});
  }
  for (const LayerError *entry : worst)
    addErrorRow(table, entry->layer.tensor.name, entry->layer.getFormatName(),
                entry->error);
  table.print(os);
}

static void printTotals(const Report &report, raw_ostream &os) {
  Table table("lrrl");
  table.addRow({"", "library", "FP32"});
  if (const std::optional<Comparison> &comparison = report.comparison) {
    if (const std::optional<TopOne> &top = comparison->topOne) {
      if (top->labelled != 0)
        table.addRow({"top-1", formatPercent(top->correct, top->labelled),
                      formatPercent(top->referenceCorrect, top->labelled)});
      table.addRow({"top-1 agreement",
                    formatPercent(top->agreeing, comparison->samples)});
    }
    table.addRow({"latency", formatMilliseconds(comparison->latency.medianMs),
                  formatMilliseconds(comparison->referenceLatency.medianMs)});
  }
  const Footprint &bytes = report.footprint;
  table.addRow({"weight bytes", formatCount(bytes.weightBytes),
                formatCount(bytes.fp32WeightBytes),
                bytes.fp32WeightBytes == 0
                    ? ""
                    : formatPercent(bytes.weightBytes, bytes.fp32WeightBytes) +
                          " of FP32"});
  table.addRow({"arena bytes", formatCount(bytes.arenaBytes), "",
                "lower bound " + formatCount(bytes.arenaLowerBound)});
  table.print(os);
}

static std::string describeData(const Report &report) {
  if (!report.comparison)
    return "Not compared with FP32: " + makePrintable(report.whySkipped) + ".";
  const int64_t samples = report.comparison->samples;
  if (report.dataRole == DataRole::Synthetic)
    return formatv("Compared with FP32 on {0}: random numbers, which say "
                   "little about\naccuracy on real data. Give --calib and "
                   "--eval to measure that.",
                   formatCount(samples, "synthetic input"));
  std::string text =
      formatv("Compared with FP32 on {0} of {1}.",
              formatCount(samples, "sample"), makePrintable(report.dataPath));
  if (report.dataRole == DataRole::Calibration)
    text += "\nThese are the calibration samples, so the figures are not "
            "held out. Give other\ndata to --eval for a fair test.";
  return text;
}

void eval::printTable(const Report &report, raw_ostream &os) {
  os << makePrintable(report.name) << " for " << makePrintable(report.target)
     << '\n';
  Table formats("ll");
  formats.addRow({"weights", listFormats(report.weightFormats)});
  formats.addRow({"activations", listFormats(report.activationFormats)});
  formats.print(os);
  os << '\n' << describeData(report) << "\n\n";
  printTotals(report, os);
  if (report.comparison) {
    os << '\n';
    printErrors(*report.comparison, os);
  }
}
