//===- Classifier.cpp - Reads a model's outputs as a choice of class ------===//

#include "eval/Classifier.h"

#include "eval/Data/ClassOutputs.h"
#include "eval/Metrics.h"
#include "eval/SampleError.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static std::optional<int64_t> chooseClass(ArrayRef<double> output) {
  if (output.size() == 1)
    return static_cast<int64_t>(output.front());
  return findTop(output);
}

/// Ties go to the earlier class, as they do for the first place.
static bool isInFirstFive(ArrayRef<double> scores, int64_t label) {
  int64_t ahead = 0;
  for (auto [index, score] : enumerate(scores))
    if (score > scores[label] ||
        (score == scores[label] && std::cmp_less(index, label)))
      ++ahead;
  return ahead < 5;
}

using Row = quantizer::OutputRole::Row;

/// In this many samples, a lead that changes by under this share of itself
/// shows columns with units of their own.
static constexpr int64_t minSteadySamples = 8;
static constexpr double maxSteadyChange = 0.1;

Classifier::Classifier(size_t outputIndex, const TensorSpec &output, Row row)
    : outputIndex(outputIndex), row(row), counts{.output = output.name} {
  if (isRowOfScores(output))
    counts.scores.emplace();
}

std::optional<Classifier> Classifier::find(const Runner &reference) {
  ArrayRef<TensorSpec> outputs = reference.getSignature().outputs;
  std::vector<bool> isResult(outputs.size(), true);
  for (const codegen::StateLink &state : reference.getStates())
    isResult[state.output] = false;
  if (!is_contained(isResult, true))
    isResult.flip();
  std::optional<Classifier> best;
  int bestRank = 0;
  for (auto [index, output, role] : enumerate(outputs, reference.getRoles())) {
    int rank = isClassNumber(output) ? 2 : 0;
    if (isRowOfScores(output))
      rank = role.row == Row::Other ? 1 : 3;
    if (isResult[index] && rank > bestRank) {
      best = Classifier(index, output, role.row);
      bestRank = rank;
    }
  }
  return best;
}

bool Classifier::choosesClasses() const {
  if (counts.first.trials != 0 || !counts.scores)
    return true;
  if (row != Row::Units)
    return row != Row::Other;
  return samples < minSteadySamples ||
         !(mostLead - leastLead < maxSteadyChange * leastLead);
}

/// How far one score is ahead of all others.
static double findLead(ArrayRef<double> scores, size_t choice) {
  double rival = -INFINITY;
  for (auto [index, score] : enumerate(scores))
    if (index != choice)
      rival = std::max(rival, score);
  return scores[choice] - rival;
}

Error Classifier::add(int64_t sampleIndex, ArrayRef<double> reference,
                      ArrayRef<double> values, std::optional<int64_t> label) {
  const auto classes = static_cast<int64_t>(values.size());
  if (label && (*label < 0 || (classes > 1 && *label >= classes))) {
    const std::string range =
        classes > 1 ? formatv("0 to {0}", classes - 1).str() : "from 0 up";
    return make_error<SampleError>(
        sampleIndex,
        formatv("the label is {0}, but output '{1}' has classes {2}", *label,
                counts.output, range));
  }
  const std::optional<int64_t> choice = chooseClass(values);
  const std::optional<int64_t> referenceChoice = chooseClass(reference);
  counts.agreeing += choice && choice == referenceChoice ? 1 : 0;
  if (counts.scores)
    counts.scores->addRow(reference, values);
  if (counts.scores && referenceChoice) {
    firstChoice = firstChoice.value_or(*referenceChoice);
    const double lead = findLead(reference, *firstChoice);
    leastLead = std::min(leastLead, lead);
    mostLead = std::max(mostLead, lead);
    ++samples;
  }
  if (label)
    counts.first.add(referenceChoice == label, choice == label);
  if (label && classes > 5)
    counts.firstFive.add(referenceChoice && isInFirstFive(reference, *label),
                         choice && isInFirstFive(values, *label));
  return Error::success();
}
