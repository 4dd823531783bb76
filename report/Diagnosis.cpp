//===- Diagnosis.cpp - Why accuracy fell, and what would mend it ----------===//

#include "report/Diagnosis.h"

#include "report/AccuracyText.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;
using namespace pq::report;

using quantizer::Culprit;
using quantizer::TensorKind;

static constexpr double leastDecibels = 25;
static constexpr double leastProbabilityDecibels = 15;
static constexpr double mostChangedPercent = 0.5;
static constexpr double leastEqualPercent = 99;
static constexpr double mostDivergence = 0.02;
static constexpr double mostDropPoints = 0.5;
static constexpr double mostPerplexityPercent = 2;

static constexpr size_t maxNamed = 5;
/// Removing this share of the error gains 10 dB.
static constexpr double wantedShare = 0.9;
/// If the worst few tensors have less of the error than this, widening them
/// gains under 6 dB, so all weights or all activations are widened.
static constexpr double leastShare = 0.75;
/// What a tensor should reach alone once it is wider, at 6 dB for each bit.
static constexpr double wantedDecibels = 35;

/// Ends a sentence about an output; empty if the output holds.
static std::string findFault(const quantizer::Fidelity &fidelity) {
  if (const auto &own = fidelity.quantities;
      own && !(own->decibels >= leastDecibels))
    return "is at " + describe(*own);
  if (const auto &own = fidelity.decisions) {
    if (100 * own->changed > mostChangedPercent)
      return formatv("changes {0:F1}% of FP32's decisions", 100 * own->changed);
    if (!(own->decibels >= leastProbabilityDecibels))
      return formatv("has its probabilities at {0} dB",
                     formatDecibels(own->decibels));
  }
  if (fidelity.equal && 100 * *fidelity.equal < leastEqualPercent)
    return formatv("equals FP32's in {0:F1}% of its values",
                   100 * *fidelity.equal);
  if (fidelity.divergence && *fidelity.divergence > mostDivergence)
    return formatNumber("has a KL divergence of %.3g", *fidelity.divergence);
  return "";
}

static std::string
findFaultyOutput(const Accuracy &accuracy,
                 function_ref<bool(const OutputError &)> isJudged) {
  for (const OutputError &output : accuracy.outputs)
    if (const std::string fault = findFault(output.fidelity);
        !fault.empty() && isJudged(output))
      return "output '" + output.name + "' " + fault;
  return "";
}

std::string report::findSymptom(const Accuracy &accuracy) {
  // A change within its confidence interval does not count.
  if (const PairedCounts *top = accuracy.getLabelledTopOne())
    if (-top->getChange() > mostDropPoints && top->getInterval().high < 0)
      return formatv("top-1 is {0:F1} points under FP32's", -top->getChange());
  if (const std::optional<Perplexity> &perplexity = accuracy.perplexity) {
    const double rise = perplexity->scores.getPerplexityChange();
    const std::optional<Interval> interval =
        perplexity->scores.getPerplexityInterval();
    if (rise > mostPerplexityPercent && !(interval && interval->low <= 0))
      return formatv("perplexity is {0:F1}% over FP32's", rise);
  }
  return findFaultyOutput(accuracy, [](const OutputError &) { return true; });
}

std::string report::findSymptom(const Report &report) {
  if (!report.comparison || report.dataRole == DataRole::Synthetic)
    return "";
  const Accuracy &accuracy = *report.comparison;
  const BudgetCheck *budget = nullptr;
  for (const BudgetCheck &check : report.budgets) {
    if (check.unit == "bytes")
      continue;
    if (!check.met)
      return check.option + " is missed";
    if (!budget || check.unit != "points")
      budget = &check;
  }
  if (!accuracy.isEvidence())
    return "";
  if (!budget)
    return findSymptom(accuracy);
  // A budget replaces the default limits, but only for what it measures.
  return findFaultyOutput(accuracy, [&](const OutputError &output) {
    if (budget->unit == "points")
      return output.name != accuracy.topOne->output &&
             output.fidelity.quantities;
    return budget->unit == "dB" &&
           output.fidelity.noise >
               quantizer::getHiddenNoiseLimit(budget->limit);
  });
}

std::string report::describeHolding(const Accuracy &accuracy) {
  auto has = [&](auto figure) {
    return any_of(accuracy.outputs, [&](const OutputError &output) {
      return (output.fidelity.*figure).has_value();
    });
  };
  using quantizer::Fidelity;
  SmallVector<std::string> rules;
  if (has(&Fidelity::quantities))
    rules.push_back(formatNumber(
        "each output and channel has %g dB about its mean", leastDecibels));
  if (has(&Fidelity::decisions))
    rules.push_back(formatNumber(
        "at most %g%% of the decisions change, by margin", mostChangedPercent));
  if (has(&Fidelity::equal))
    rules.push_back(
        formatNumber("%g%% of the integers are equal", leastEqualPercent));
  if (has(&Fidelity::divergence))
    rules.push_back(formatNumber("KL is at most %g", mostDivergence));
  if (accuracy.getLabelledTopOne())
    rules.push_back(formatNumber(
        "top-1 drops by at most %g points, or by chance", mostDropPoints));
  if (accuracy.perplexity)
    rules.push_back(
        formatNumber("perplexity rises by at most %g%%, or by chance",
                     mostPerplexityPercent));
  return rules.empty()
             ? ""
             : "Accuracy is taken to hold if " + join(rules, ", and ") + '.';
}

/// A pattern that matches `name`, and that a terminal can show.
static std::string escapeGlob(StringRef name) {
  const bool isPrintable = makePrintable(name) == name;
  std::string pattern;
  for (const char c : name) {
    if (StringRef(R"(*?[]\)").contains(c))
      pattern += '\\';
    pattern += isPrintable || isPrint(c) ? c : '?';
  }
  return pattern;
}

/// The width that would fix a tensor, where 32 stands for FP32.
static unsigned chooseWidth(const Culprit &culprit) {
  const unsigned width = culprit.format.width;
  if (culprit.kind == TensorKind::Weight && width < 8 &&
      culprit.aloneDb + (6 * (8 - width)) >= wantedDecibels)
    return 8;
  return width < 16 ? 16 : 32;
}

static std::string spellWidth(unsigned width,
                              const quantizer::Request &request) {
  const bool fits = !request.core || width <= request.core->format.width;
  return width < 32 && fits ? utostr(width) : "fp32";
}

static void addOverride(std::vector<std::string> &options,
                        const Culprit &culprit,
                        const quantizer::Request &request) {
  append_values(options, "--override",
                escapeGlob(culprit.tensor) + '=' +
                    spellWidth(chooseWidth(culprit), request));
}

static double sumShares(ArrayRef<Culprit> culprits) {
  double share = 0;
  for (const Culprit &culprit : culprits)
    share += culprit.share;
  return share;
}

/// The shortest prefix that has `wantedShare`.
static ArrayRef<Culprit> takeMost(ArrayRef<Culprit> culprits) {
  size_t count = 0;
  for (double share = 0; count < culprits.size() && share < wantedShare;)
    share += culprits[count++].share;
  return culprits.take_front(count);
}

static void widenKind(std::vector<std::string> &options, TensorKind kind,
                      ArrayRef<Culprit> culprits,
                      const quantizer::Request &request) {
  auto isOfKind = [&](const Culprit &culprit) { return culprit.kind == kind; };
  const auto ofKind = filter_to_vector(takeMost(culprits), isOfKind);
  if (sumShares(ofKind) < (1 - leastShare) / 2)
    return;
  const bool isWeight = kind == TensorKind::Weight;
  unsigned width = chooseWidth(ofKind.front());
  // --weights and --activations set every tensor, so they must not narrow one.
  if ((isWeight ? request.weights : request.activations).kind ==
      quantizer::FormatRequest::Kind::Automatic)
    for (const Culprit &culprit : make_filter_range(culprits, isOfKind))
      width = std::max(width, culprit.format.width);
  append_values(options, isWeight ? "--weights" : "--activations",
                spellWidth(PowerOf2Ceil(width), request));
  // Only a later override undoes one of the user's.
  for (const Culprit &culprit : ofKind)
    if (any_of(request.overrides, [&](const quantizer::Override &entry) {
          return entry.format.width == culprit.format.width;
        }))
      addOverride(options, culprit, request);
}

Diagnosis report::diagnose(std::string symptom, ArrayRef<Culprit> culprits,
                           const quantizer::Request &request) {
  Diagnosis diagnosis{std::move(symptom),
                      takeMost(culprits).take_front(maxNamed).vec()};
  if (sumShares(diagnosis.culprits) >= leastShare) {
    for (const Culprit &culprit : diagnosis.culprits)
      addOverride(diagnosis.options, culprit, request);
  } else {
    diagnosis.advice = "The error is spread over many tensors. ";
    for (const TensorKind kind : {TensorKind::Weight, TensorKind::Activation})
      widenKind(diagnosis.options, kind, culprits, request);
  }
  diagnosis.advice += request.budget.limitsSize()
                          ? "To mend it, allow more bytes and add:"
                          : "To mend it, add:";
  if (diagnosis.options.empty())
    return {.symptom = std::move(diagnosis.symptom),
            .advice = "The rounding of no stored tensor explains it."};
  return diagnosis;
}
