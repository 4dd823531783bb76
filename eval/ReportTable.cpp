//===- ReportTable.cpp - Prints the summary of a report -------------------===//

#include "eval/AccuracyText.h"
#include "eval/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr size_t maxLayerRows = 5;
static constexpr size_t maxChannelRows = 3;

static std::string listFormats(const std::map<std::string, int64_t> &counts) {
  SmallVector<std::string> parts;
  for (const auto &[format, count] : counts)
    parts.push_back(
        formatv("{0} in {1}", formatCount(count, "tensor"), format));
  return parts.empty() ? "none stored" : join(parts, ", ");
}

static void addErrorRow(Table &table, StringRef name, StringRef format,
                        const ErrorMeter &error) {
  SmallVector<std::string> notes;
  if (error.getNaNs() != 0)
    notes.push_back(formatCount(error.getNaNs()) + " NaN");
  if (error.getNonFiniteMismatches() != 0)
    notes.push_back(formatCount(error.getNonFiniteMismatches()) +
                    " non-finite on one side");
  table.addRow(
      {shorten(name), format.str(), formatDecibels(error.getDecibels()),
       formatCosine(error.getCosine()),
       formatNumber("%.3g", error.getLargestError()), join(notes, ", ")});
}

static void addWorstChannels(Table &table, ArrayRef<OutputError> outputs) {
  std::vector<std::pair<const OutputError *, ChannelError>> worst;
  for (const OutputError &output : outputs)
    if (output.channels)
      for (const ChannelError &channel : output.channels->worst)
        worst.emplace_back(&output, channel);
  if (worst.empty())
    return;
  std::ranges::sort(worst, {}, [](const auto &entry) {
    return std::tuple(entry.second.decibels, entry.first, entry.second.index);
  });
  table.addRow({});
  table.addRow({"furthest channels", "", "dB"});
  for (const auto &[output, channel] :
       ArrayRef(worst).take_front(maxChannelRows))
    table.addRow(
        {shorten(output->name),
         formatv("{0} on axis {1}", channel.index, output->channels->axis),
         formatDecibels(channel.decibels)});
}

static void printErrors(const Comparison &comparison, raw_ostream &os) {
  Table table("llrrrl");
  table.addRow({"output", "", "dB", "cosine", "largest error"});
  for (const OutputError &output : comparison.outputs)
    addErrorRow(table, output.name, "", output.error);
  addWorstChannels(table, comparison.outputs);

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
                  "format", "dB", "cosine", "largest error"});
  }
  for (const LayerError *entry : worst)
    addErrorRow(table, entry->layer.tensor.name, entry->layer.getFormatName(),
                entry->error);
  table.print(os);
}

static void printTotals(const Report &report, raw_ostream &os) {
  Table table("lrrl");
  std::vector<Figure> figures;
  if (report.comparison)
    figures = listFigures(*report.comparison);
  const bool changes = any_of(
      figures, [](const Figure &figure) { return !figure.change.empty(); });
  table.addRow({"", "library", "FP32", changes ? "change (95% interval)" : ""});
  for (const Figure &figure : figures)
    table.addRow({figure.name, figure.value, figure.reference, figure.change});
  if (const std::optional<Comparison> &comparison = report.comparison) {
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
