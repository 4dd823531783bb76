//===- ReportTable.cpp - Prints the summary of a report -------------------===//

#include "report/AccuracyText.h"
#include "report/Verdict.h"
#include "support/WriteFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;
using namespace pq::report;

static constexpr size_t maxLayerRows = 5;
static constexpr size_t maxChannelRows = 3;
static constexpr size_t maxKeptRows = 8;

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

static void printKept(ArrayRef<Storage::Kept> kept, raw_ostream &os) {
  if (kept.empty())
    return;
  Table table("lll");
  table.addRow({});
  table.addRow({"kept wide", "format", "because"});
  for (const auto &[name, format, reason] : kept.take_front(maxKeptRows))
    table.addRow({shorten(name), format, makePrintable(reason)});
  table.print(os);
  if (kept.size() > maxKeptRows)
    os << "and " << kept.size() - maxKeptRows
       << " more, which plan.json notes\n";
}

static void printFidelity(const Accuracy &accuracy, raw_ostream &os) {
  Table table("ll");
  table.addRow({});
  table.addRow({"judged as", ""});
  for (const OutputError &output : accuracy.outputs)
    if (const std::string text = describe(output.fidelity); !text.empty())
      table.addRow({shorten(output.name), text});
  table.print(os);
}

static void printErrors(const Comparison &comparison, raw_ostream &os) {
  Table table("llrrrl");
  table.addRow({"output", "", "dB", "cosine", "largest error"});
  for (const OutputError &output : comparison.outputs)
    addErrorRow(table, output.name, "", output.error);
  addWorstChannels(table, comparison.outputs);

  // Decibels say nothing of positions and flags.
  std::vector<const LayerError *> worst;
  for (const LayerError &layer : comparison.layers)
    if (!layer.error.isExact() &&
        getInfo(layer.layer.tensor.type).kind == DataTypeInfo::Kind::Float)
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

static void printTotals(const Report &report, bool isVerbose, raw_ostream &os) {
  Table table("lrrl");
  std::vector<Figure> figures;
  if (report.comparison)
    figures = listFigures(*report.comparison);
  if (report.comparison && !isVerbose) {
    figures.resize(std::min<size_t>(figures.size(), 1));
    figures.push_back(
        {report.comparison->outputs.size() == 1 ? "dB" : "dB, at worst",
         formatDecibels(report.comparison->getWorstDecibels())});
  }
  const bool changes = any_of(
      figures, [](const Figure &figure) { return !figure.change.empty(); });
  table.addRow({"", "library", "FP32", changes ? "change (95% interval)" : ""});
  for (const Figure &figure : figures)
    table.addRow({figure.name, figure.value, figure.reference, figure.change});
  if (const std::optional<Comparison> &comparison = report.comparison;
      comparison && comparison->latency) {
    table.addRow({"latency", formatMilliseconds(comparison->latency->medianMs),
                  formatMilliseconds(comparison->referenceLatency->medianMs)});
  }
  const Footprint &bytes = report.footprint;
  table.addRow({"weight bytes", formatCount(bytes.weightBytes),
                formatCount(bytes.fp32WeightBytes),
                bytes.fp32WeightBytes == 0
                    ? ""
                    : formatPercent(bytes.weightBytes, bytes.fp32WeightBytes) +
                          " of FP32"});
  if (const Storage &storage = report.storage;
      isVerbose && storage.bitsPerWeight)
    table.addRow(
        {"bits a weight", formatNumber("%.2f", *storage.bitsPerWeight), "32",
         formatNumber("%.2f with scales", *storage.bitsPerWeightWithScales)});
  if (bytes.codeBytes)
    table.addRow({"flash bytes", formatCount(*bytes.getFlashBytes()), "",
                  formatCount(*bytes.codeBytes) + " of code"});
  for (const auto &[entry, added] : bytes.optionalBytes)
    if (isVerbose && entry != "trace")
      table.addRow(
          {"", "+" + formatCount(added), "", "if " + entry + " is used"});
  table.addRow(
      {"arena bytes", formatCount(bytes.arenaBytes), "",
       isVerbose ? "lower bound " + formatCount(bytes.arenaLowerBound) : ""});
  if (bytes.stateBytes != 0)
    table.addRow(
        {"state bytes", formatCount(bytes.stateBytes), "", "the cache"});
  if (isVerbose && bytes.stackBytes)
    table.addRow(
        {"stack bytes", formatCount(*bytes.stackBytes), "", "at worst"});
  table.print(os);
}

std::string report::describeInt8Win(const Report &report) {
  if (!report.baselines)
    return "";
  const Accuracy &library = report.baselines->library;
  const Simulated *int8 =
      report.baselines->findWinningInt8(report.footprint.weightBytes);
  if (!int8)
    return "";
  std::string text =
      formatv("Simulated int8 wins here: it is closer to FP32 ({0} against "
              "{1} dB), with {2}\nof weights against {3}.",
              formatDecibels(int8->accuracy.getWorstDecibels()),
              formatDecibels(library.getWorstDecibels()),
              formatCount(int8->weightBytes, "byte"),
              formatCount(report.footprint.weightBytes));
  if (const PairedCounts *ours = library.getLabelledTopOne()) {
    const Interval left = ours->getInterval();
    const Interval right = int8->accuracy.getLabelledTopOne()->getInterval();
    if (right.low > left.high)
      text += " Its top-1 is higher too.";
    else if (right.high >= left.low)
      text += " The intervals of their top-1 overlap.";
  }
  return text;
}

static void printBaselines(const Report &report, raw_ostream &os) {
  const Baselines &baselines = *report.baselines;
  os << "\nBeside other formats, which are simulated";
  if (baselines.library.samples != report.comparison->samples)
    os << ", on " << formatCount(baselines.library.samples)
       << " of the samples (--compare all uses\nevery one)";
  os << ":\n";
  AccuracyTable table({"", "weight bytes"}, baselines.library);
  table.addRow({"FP32", formatCount(report.footprint.fp32WeightBytes)},
               baselines.reference, /*isReference=*/true);
  table.addRow({"library", formatCount(report.footprint.weightBytes)},
               baselines.library);
  for (const Simulated &entry : baselines.simulated)
    table.addRow({toString(entry.format) + " (simulated)",
                  formatCount(entry.weightBytes)},
                 entry.accuracy);
  table.print(os);
  os << describeActivations(baselines.simulated);
  if (const std::string win = describeInt8Win(report); !win.empty())
    os << '\n' << win << '\n';
}

static void printSensitivity(ArrayRef<Sensitivity> rows, raw_ostream &os) {
  Table table("lllrr");
  table.addRow({});
  table.addRow({"each tensor's rounding", "", "format", "share", "dB alone"});
  for (const Sensitivity &row : rows)
    table.addRow({shorten(row.tensor), toString(row.kind).str(), row.format,
                  formatNumber("%.1f%%", 100 * row.share),
                  formatDecibels(row.aloneDb.value_or(HUGE_VAL))});
  table.print(os);
}

static void printDiagnosis(const Diagnosis &diagnosis, raw_ostream &os) {
  os << "\nAccuracy fell: " << makePrintable(diagnosis.symptom) << ".\n";
  if (!diagnosis.culprits.empty()) {
    Table table("lllrrl");
    table.addRow({"chief causes", "", "format", "share", "dB alone", "node"});
    for (const quantizer::Culprit &culprit : diagnosis.culprits)
      table.addRow({shorten(culprit.tensor), toString(culprit.kind).str(),
                    quantizer::toString(culprit.format),
                    formatNumber("%.0f%%", 100 * culprit.share),
                    formatDecibels(culprit.aloneDb),
                    culprit.nodes.empty() ? "" : shorten(culprit.nodes[0])});
    table.print(os);
  }
  os << diagnosis.advice << '\n';
  if (!diagnosis.options.empty())
    os << "  " << makePrintable(quoteForShell(diagnosis.options)) << '\n';
}

static void printBudgets(ArrayRef<BudgetCheck> checks, raw_ostream &os) {
  Table table("lrrl");
  table.addRow({});
  table.addRow({"budget", "limit", "measured"});
  for (const BudgetCheck &check : checks)
    table.addRow({check.option, check.formatLimit(), check.formatMeasured(),
                  check.met ? "met" : "MISSED"});
  table.print(os);
  if (any_of(checks, [](const BudgetCheck &check) { return check.isBound; }))
    os << "With no labels, the drop is bounded by the share of samples on "
          "which the library\nand FP32 disagree.\n";
}

static void printTitle(const Report &report, raw_ostream &os) {
  os << makePrintable(report.name) << " for " << makePrintable(report.target);
  if (report.threads > 1)
    os << ", on " << report.threads << " threads";
  os << '\n';
}

static void printSamples(const Report &report, raw_ostream &os) {
  if (report.comparison)
    os << describeSamples(report);
  else
    os << "Not compared with FP32: " << makePrintable(report.whySkipped) << '.';
  os << "\n\n";
}

static void printProblems(const Report &report, raw_ostream &os) {
  if (report.diagnosis)
    printDiagnosis(*report.diagnosis, os);
  if (!report.budgets.empty())
    printBudgets(report.budgets, os);
}

std::string report::formatText(const Report &report) {
  std::string text;
  raw_string_ostream os(text);
  printTitle(report, os);
  Table formats("ll");
  formats.addRow({"weights", listFormats(report.storage.weightFormats)});
  formats.addRow(
      {"activations", listFormats(report.storage.activationFormats)});
  if (report.storage.windows != 0)
    formats.addRow({"windows", formatCount(report.storage.windows, "tensor") +
                                   " cut short for speed; --prefer accuracy "
                                   "keeps every range whole"});
  formats.print(os);
  printKept(report.storage.kept, os);
  os << '\n';
  printSamples(report, os);
  printTotals(report, /*isVerbose=*/true, os);
  if (report.comparison) {
    os << '\n';
    printErrors(*report.comparison, os);
    if (report.dataRole != DataRole::Synthetic)
      printFidelity(*report.comparison, os);
  }
  if (report.sensitivity && !report.sensitivity->empty())
    printSensitivity(*report.sensitivity, os);
  if (report.baselines)
    printBaselines(report, os);
  printProblems(report, os);
  return text;
}

std::string report::formatSummary(const Report &report,
                                  const std::string &folder, bool isVerbose) {
  std::string text;
  raw_string_ostream os(text);
  os << makePrintable(reachVerdict(report).headline) << "\n\n";
  if (isVerbose) {
    os << formatText(report);
  } else {
    printTitle(report, os);
    printSamples(report, os);
    printTotals(report, isVerbose, os);
    if (report.baselines && report.baselines->areRequested)
      printBaselines(report, os);
    else if (const std::string int8 = describeInt8(report); !int8.empty())
      os << '\n' << int8 << '\n';
    printProblems(report, os);
  }
  const codegen::Usage &usage = *report.usage;
  os << "\nWrote " << makePrintable(folder) << '\n';
  Table next("ll");
  next.addRow(
      {"report", makePrintable((Path(folder) / "report.html").string())});
  next.addRow({usage.needsMac ? "example, on a Mac" : "example",
               makePrintable(quoteForShell(
                   usage.runFromOutside(usage.example, folder)))});
  next.print(os);
  return text;
}
