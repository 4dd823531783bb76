//===- Accuracy.cpp - How far a build's outputs are from FP32's -----------===//

#include "eval/Accuracy.h"

#include "eval/Data/Elements.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// About this many elements are doubles at one time.
static constexpr int64_t blockElements = 1024;

const OutputError &Accuracy::getWorstOutput() const {
  return *min_element(
      outputs, [](const OutputError &left, const OutputError &right) {
        return std::pair(!left.isFloat, left.error.getDecibels()) <
               std::pair(!right.isFloat, right.error.getDecibels());
      });
}

const ScoreMeter *Accuracy::getScores() const {
  if (perplexity)
    return &perplexity->scores;
  return topOne && topOne->scores ? &*topOne->scores : nullptr;
}

AccuracyMeter::AccuracyMeter(const Runner &reference)
    : outputs(reference.getSignature().outputs),
      classifier(Classifier::find(outputs, reference.getStates())) {
  for (const TensorSpec &output : outputs) {
    channels.emplace_back(output.shape);
    result.outputs.push_back(
        {output.name,
         {},
         getInfo(output.type).kind == DataTypeInfo::Kind::Float});
  }
}

Expected<AccuracyMeter> AccuracyMeter::create(Runner &reference,
                                              SampleSource &samples) {
  AccuracyMeter meter(reference);
  if (Error error =
          LanguageModel::find(reference, samples).moveInto(meter.languageModel))
    return error;
  return meter;
}

void AccuracyMeter::measureOutput(size_t index, const void *reference,
                                  const void *values) {
  const TensorSpec &output = outputs[index];
  const int64_t size = output.getNumElements();
  if (size == 0)
    return;
  const int64_t block =
      alignTo(blockElements, output.shape.empty() ? 1 : output.shape.back());
  std::vector<double> expected;
  std::vector<double> actual;
  for (int64_t first = 0; first < size; first += block) {
    expected.resize(std::min(block, size - first));
    actual.resize(expected.size());
    readElements(output.type, reference, first, expected);
    readElements(output.type, values, first, actual);
    result.outputs[index].error.add(expected, actual);
    channels[index].add(expected, actual);
  }
}

Error AccuracyMeter::add(const Sample &sample, Outputs reference,
                         Outputs values) {
  for (size_t i = 0; i < outputs.size(); ++i)
    measureOutput(i, reference[i].data(), values[i].data());
  if (classifier) {
    const size_t i = classifier->getOutputIndex();
    if (Error error = classifier->add(
            result.samples, toDoubles(outputs[i].type, reference[i]),
            toDoubles(outputs[i].type, values[i]), sample.label))
      return error;
  }
  if (languageModel) {
    const size_t i = languageModel->getOutputIndex();
    if (Error error =
            languageModel->add(result.samples, sample, reference[i], values[i]))
      return error;
  }
  result.labelled |= sample.label || !sample.targets.empty();
  ++result.samples;
  return Error::success();
}

Accuracy AccuracyMeter::getAccuracy() const {
  Accuracy accuracy = result;
  if (classifier)
    accuracy.topOne = classifier->getCounts();
  if (languageModel)
    accuracy.perplexity = languageModel->getPerplexity();
  for (auto [i, output, meter] : enumerate(accuracy.outputs, channels))
    output.channels = meter.getErrors(
        /*areLast=*/accuracy.perplexity &&
        languageModel->getOutputIndex() == i);
  return accuracy;
}
