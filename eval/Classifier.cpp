//===- Classifier.cpp - Reads a model's outputs as a choice of class ------===//

#include "eval/Classifier.h"

#include "data/ClassOutputs.h"
#include "eval/Metrics.h"
#include "eval/SampleError.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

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

/// Fewer samples show too little, and longer rows are seldom quantities.
static constexpr int64_t minRows = 16;
static constexpr size_t maxQuantities = 512;
/// Logits' spreads lie within this factor, and their means this many spreads
/// apart. At most this share of their variance is common to all.
static constexpr double maxSpreadRatio = 5;
static constexpr double maxMeanGap = 20;
static constexpr double maxCommonShare = 0.7;

void ColumnSums::Moments::add(double value, int64_t count) {
  const double step = value - mean;
  mean += step / static_cast<double>(count);
  deviations += step * (value - mean);
}

void ColumnSums::add(ArrayRef<double> row) {
  if (row.size() > maxQuantities || !std::isfinite(sum_of(row)))
    return;
  columns.resize(row.size());
  ++rows;
  for (auto [column, value] : zip_equal(columns, row))
    column.add(value, rows);
  level.add(sum_of(row) / static_cast<double>(row.size()), rows);
}

bool ColumnSums::showQuantities() const {
  if (rows < minRows)
    return false;
  const auto [low, high] = std::ranges::minmax(columns, {}, &Moments::mean);
  const auto [least, most] =
      std::ranges::minmax(columns, {}, &Moments::deviations);
  const double typical =
      sum_of(map_range(columns, std::mem_fn(&Moments::deviations))) /
      static_cast<double>(columns.size());
  return most.deviations > maxSpreadRatio * maxSpreadRatio * least.deviations ||
         high.mean - low.mean >
             maxMeanGap * std::sqrt(typical / static_cast<double>(rows)) ||
         level.deviations > maxCommonShare * typical;
}

Classifier::Classifier(size_t outputIndex, const TensorSpec &output, Row row)
    : outputIndex(outputIndex), rowLength(countForOne(output)), row(row),
      counts{.output = output.name} {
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
    int rank = isRowOfScores(output) ? 3 : (isClassNumber(output) ? 2 : 0);
    if (role.row == Row::Other)
      rank = std::min(rank, 1);
    if (isResult[index] && rank > bestRank) {
      best = Classifier(index, output, role.row);
      bestRank = rank;
    }
  }
  return best;
}

bool Classifier::choosesClasses() const {
  return counts.first.trials != 0 ||
         (row != Row::Other &&
          !(row == Row::Units && columns.showQuantities()));
}

Error Classifier::add(int64_t sampleIndex, ArrayRef<double> reference,
                      ArrayRef<double> values, std::optional<int64_t> label) {
  if (label && values.size() != rowLength)
    return make_error<SampleError>(
        sampleIndex, formatv("it has one label, but a batch of {0}",
                             values.size() / rowLength));
  for (size_t first = 0; first < values.size(); first += rowLength)
    if (Error error = addRow(sampleIndex, reference.slice(first, rowLength),
                             values.slice(first, rowLength), label))
      return error;
  return Error::success();
}

Error Classifier::addRow(int64_t sampleIndex, ArrayRef<double> reference,
                         ArrayRef<double> values,
                         std::optional<int64_t> label) {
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
  ++counts.rows;
  counts.agreeing += choice && choice == referenceChoice ? 1 : 0;
  if (counts.scores)
    counts.scores->addRow(reference, values);
  if (counts.scores && row == Row::Units)
    columns.add(reference);
  if (label)
    counts.first.add(referenceChoice == label, choice == label);
  if (label && classes > 5)
    counts.firstFive.add(referenceChoice && isInFirstFive(reference, *label),
                         choice && isInFirstFive(values, *label));
  return Error::success();
}
