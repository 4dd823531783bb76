//===- LanguageModel.cpp - Reads an output as predictions of tokens -------===//

#include "eval/LanguageModel.h"

#include "data/Elements.h"
#include "data/Subset.h"
#include "eval/Metrics.h"
#include "eval/SampleError.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// PyTorch's label for a position that does not count.
static constexpr int64_t noTarget = -100;

/// A language model can read every token that it can predict. A hidden state
/// that is wider than the table of embeddings fails this.
static bool acceptsLastToken(Runner &reference, Sample sample,
                             const TokenLayout &layout) {
  const int64_t id = layout.vocabulary - 1;
  std::vector<char> bytes;
  if (errorToBool(convertElements(
          DataType::Int64, {reinterpret_cast<const char *>(&id), sizeof(id)},
          reference.getSignature().inputs[*layout.ids].type, bytes)))
    return false;
  copy(bytes, sample.inputs[*layout.ids].begin());
  return !errorToBool(reference.run(sample, 0));
}

LanguageModel::LanguageModel(const Signature &signature,
                             const TokenLayout &layout)
    : bounded(signature), signature(signature), layout(layout),
      result{.output = signature.outputs[layout.output].name} {}

Expected<std::optional<LanguageModel>>
LanguageModel::find(Runner &reference, SampleSource &samples) {
  const Signature &signature = reference.getSignature();
  const std::optional<TokenLayout> layout = TokenLayout::find(signature);
  std::optional<LanguageModel> found;
  if (!layout || samples.isSynthetic())
    return found;
  if (Error error =
          Subset::takeFirst(samples, 1).forEach([&](const Sample &sample) {
            if (!sample.targets.empty() ||
                (layout->ids && acceptsLastToken(reference, sample, *layout)))
              found = LanguageModel(signature, *layout);
            return Error::success();
          }))
    return error;
  return found;
}

/// Gives `noTarget` where the mask hides a token, or there are no ids.
std::vector<int64_t> LanguageModel::readIds(const Sample &sample) const {
  auto read = [&](size_t input, int64_t index) {
    return readElement(signature.inputs[input].type,
                       sample.inputs[input].data(), index);
  };
  auto isHidden = [&](int64_t row) {
    if (!layout.mask)
      return false;
    const int64_t past =
        signature.inputs[*layout.mask].shape.back() - layout.positions;
    return read(*layout.mask, row + (((row / layout.positions) + 1) * past)) ==
           0;
  };
  std::vector<int64_t> ids(layout.getRows(), noTarget);
  for (auto [row, id] : enumerate(ids))
    if (layout.ids && !isHidden(row))
      id = static_cast<int64_t>(std::min(read(*layout.ids, row), 0x1p62));
  return ids;
}

std::vector<int64_t>
LanguageModel::findNextTokens(ArrayRef<int64_t> ids) const {
  std::vector<int64_t> targets(ids.size(), noTarget);
  for (int64_t row = 0; row < std::ssize(ids); ++row)
    if ((row + 1) % layout.positions != 0 && ids[row] >= 0 && ids[row + 1] >= 0)
      targets[row] = ids[row + 1];
  return targets;
}

Error LanguageModel::add(int64_t sampleIndex, const Sample &sample,
                         ArrayRef<char> reference, ArrayRef<char> values) {
  signature = bounded.at(sample.sizes);
  const TensorSpec &logits = signature.outputs[layout.output];
  if (logits.getNumElements() == 0)
    return Error::success();
  layout.positions = logits.shape.end()[-2];
  layout.sequences =
      logits.getNumElements() / (layout.positions * layout.vocabulary);
  const std::vector<int64_t> ids = readIds(sample);
  isRuledOut |= *max_element(ids) >= layout.vocabulary;
  if (isRuledOut)
    return Error::success();
  result.labelled = !sample.targets.empty();
  const std::vector<int64_t> targets =
      result.labelled ? sample.targets : findNextTokens(ids);

  const DataType type = signature.outputs[layout.output].type;
  std::vector<double> expected(layout.vocabulary);
  std::vector<double> actual(layout.vocabulary);
  for (auto [row, target] : enumerate(targets)) {
    if (target == noTarget)
      continue;
    if (target < 0 || target >= layout.vocabulary)
      return make_error<SampleError>(
          sampleIndex,
          formatv("the label of position {0} is {1}, but output '{2}' has "
                  "tokens 0 to {3}, and only {4} is skipped",
                  row, target, result.output, layout.vocabulary - 1, noTarget));
    readElements(type, reference.data(), row * layout.vocabulary, expected);
    readElements(type, values.data(), row * layout.vocabulary, actual);
    result.scores.addRow(expected, actual, target);
    const std::optional<int64_t> choice = findTop(actual);
    result.agreeing += choice && choice == findTop(expected) ? 1 : 0;
    result.labelsRepeatInput &=
        layout.ids && (target == ids[row] || ids[row] == noTarget);
  }
  result.scores.endSample();
  return Error::success();
}

std::optional<Perplexity> LanguageModel::getPerplexity() const {
  if (isRuledOut || result.scores.getTargets() == 0)
    return std::nullopt;
  return result;
}
