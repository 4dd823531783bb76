//===- Report.cpp - What a build is, and how it compares with FP32 --------===//

#include "report/Report.h"

#include "dialect/NN/IR/Constants.h"
#include "report/Text.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::report;

/// A lead that the table's one decimal might not show is no win.
static constexpr double leastLeadDb = 0.1;
static constexpr double aboutTheSameBytes = 1.05;

static int64_t countScaleBits(ArrayRef<float> scales) {
  int64_t bits = 0;
  for (const float scale : scales)
    bits += nn::isShortScale(scale) ? nn::shortScaleBits : 32;
  return bits;
}

Storage Storage::of(const quantizer::Plan &plan) {
  Storage storage;
  int64_t weights = 0;
  int64_t codeBits = 0;
  int64_t scaleBits = 0;
  for (const quantizer::TensorPlan &tensor : plan.tensors) {
    const std::optional<quantizer::Assignment> &assignment = tensor.assignment;
    storage.windows += assignment && assignment->window ? 1 : 0;
    const std::string format = assignment
                                   ? quantizer::toString(assignment->format)
                                   : getInfo(DataType::Float32).name.str();
    if (StringRef note = tensor.note;
        note.starts_with(quantizer::keptNotePrefix))
      storage.kept.push_back(
          {tensor.name, format, note.split(": ").second.str()});
    if (tensor.kind != quantizer::TensorKind::Weight) {
      ++storage.activationFormats[format];
      continue;
    }
    ++storage.weightFormats[format];
    const int64_t elements = product_of(tensor.shape);
    weights += elements;
    codeBits += elements * (assignment ? assignment->format.width : 32);
    scaleBits += assignment ? countScaleBits(assignment->scales) : 0;
  }
  if (weights == 0)
    return storage;
  const auto count = static_cast<double>(weights);
  storage.bitsPerWeight = static_cast<double>(codeBits) / count;
  storage.bitsPerWeightWithScales =
      static_cast<double>(codeBits + scaleBits) / count;
  return storage;
}

std::vector<Sensitivity>
report::listSensitivity(const quantizer::Plan &plan,
                        llvm::ArrayRef<quantizer::Culprit> culprits) {
  llvm::StringMap<const quantizer::Culprit *> measured;
  for (const quantizer::Culprit &culprit : culprits)
    measured[culprit.tensor] = &culprit;
  std::vector<Sensitivity> rows;
  for (const quantizer::TensorPlan &entry : plan.tensors) {
    rows.push_back({entry.name, entry.kind,
                    entry.assignment
                        ? quantizer::toString(entry.assignment->format)
                        : "fp32"});
    if (const quantizer::Culprit *culprit = measured.lookup(entry.name)) {
      rows.back().share = culprit->share;
      rows.back().aloneDb = culprit->aloneDb;
    }
  }
  return rows;
}

std::string report::describeActivations(llvm::ArrayRef<Simulated> simulated) {
  std::map<llvm::StringRef, std::vector<llvm::StringRef>> partners;
  for (const auto &[format, bytes, accuracy] : simulated)
    if (format.weights != format.activations &&
        toString(format) == format.weights->name)
      partners[format.activations->name].push_back(format.weights->name);
  std::string text;
  for (const auto &[activations, weights] : partners)
    text += "Activations are " + activations.str() + " beside weights of " +
            llvm::join(weights, ", ") + ".\n";
  return text;
}

const Simulated *Baselines::findWinningInt8(int64_t weightBytes) const {
  for (const Simulated &entry : simulated) {
    if (entry.format != quantizer::Baseline::getInt8() ||
        static_cast<double>(entry.weightBytes) >
            aboutTheSameBytes * static_cast<double>(weightBytes))
      continue;
    if (entry.accuracy.getWorstDecibels() >
        library.getWorstDecibels() + leastLeadDb)
      return &entry;
  }
  return nullptr;
}

std::string BudgetCheck::formatLimit() const {
  if (unit == "bytes")
    return formatCount(static_cast<int64_t>(limit), "byte");
  return formatNumber("%.12g", limit) + (unit.empty() ? "" : " ") + unit;
}

std::string BudgetCheck::formatMeasured() const {
  if (unit == "bytes")
    return formatCount(static_cast<int64_t>(measured), "byte");
  if (unit.empty())
    return formatNumber("%.12g", measured);
  if (std::isinf(measured) && measured > 0)
    return "exact";
  const bool isClose = measured != limit && std::abs(measured - limit) < 0.01;
  return (isBound ? "up to " : "") +
         formatNumber(isClose ? "%.6f " : "%.2f ", measured) + unit;
}

std::string Emulation::describe(bool isOfTwin) const {
  if (ranOnHost)
    return formatv("A host build of the same plan ran them. In {0} the "
                   "library gave\nthe same bits on {1}, in every layer.",
                   program, formatCount(samples, "sample"));
  if (samples == availableSamples)
    return formatv("The library ran in {0}.", program);
  return formatv("The library ran in {0}, which is slow, so these are only "
                 "some of\nthe {1}; {2} runs them all.",
                 program, formatCount(availableSamples, "sample"),
                 isOfTwin ? "--compare all" : "`eval`");
}

const char *report::getName(DataRole role) {
  constexpr std::array names = {"evaluation", "calibration", "synthetic"};
  return names.at(static_cast<size_t>(role));
}

std::string report::describeData(DataRole role, StringRef path,
                                 int64_t samples) {
  if (role == DataRole::Synthetic)
    return formatv("Compared with FP32 on {0}: random numbers, which say "
                   "little about\naccuracy on real data. Give --calib and "
                   "--eval to measure that.",
                   formatCount(samples, "synthetic input"));
  std::string text =
      formatv("Compared with FP32 on {0} of {1}.",
              formatCount(samples, "sample"), makePrintable(path));
  if (role == DataRole::Calibration)
    text += "\nThese are the calibration samples, so the figures are not "
            "held out. Give other\ndata to --eval for a fair test.";
  return text;
}

std::string report::describeSamples(const Report &report) {
  std::string text = describeData(report.dataRole, report.dataPath,
                                  report.comparison->samples);
  if (report.dataChoseWidths && report.dataRole == DataRole::Evaluation)
    text += "\nAccuracy fell on them at first, and tensors were widened until "
            "it held, so the\nfigures are not wholly held out.";
  if (!report.twin.empty())
    text +=
        "\nThis machine cannot run the library, so a build of the same plan "
        "stood in,\nfor " +
        report.twin + '.';
  if (report.emulation)
    text += '\n' + report.emulation->describe(!report.twin.empty());
  return text;
}
