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

Classifier::Classifier(size_t outputIndex, const TensorSpec &output)
    : outputIndex(outputIndex), counts{.output = output.name} {
  if (isRowOfScores(output))
    counts.scores.emplace();
}

std::optional<Classifier>
Classifier::find(ArrayRef<TensorSpec> outputs,
                 ArrayRef<codegen::StateLink> states) {
  std::vector<bool> isResult(outputs.size(), true);
  for (const codegen::StateLink &state : states)
    isResult[state.output] = false;
  if (!is_contained(isResult, true))
    isResult.flip();
  for (auto choosesClass : {isRowOfScores, isClassNumber})
    for (auto [index, output] : enumerate(outputs))
      if (isResult[index] && choosesClass(output))
        return Classifier(index, output);
  return std::nullopt;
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
  if (label)
    counts.first.add(referenceChoice == label, choice == label);
  if (label && classes > 5)
    counts.firstFive.add(referenceChoice && isInFirstFive(reference, *label),
                         choice && isInFirstFive(values, *label));
  return Error::success();
}
