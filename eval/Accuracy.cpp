//===- Accuracy.cpp - How far a build's outputs are from FP32's -----------===//

#include "eval/Accuracy.h"

#include "data/Elements.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>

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

double Accuracy::getNoise() const {
  return sum_of(map_range(outputs, [](const OutputError &output) {
    return output.fidelity.noise;
  }));
}

bool Accuracy::isEvidence() const {
  return samples == 1 || any_of(outputs, [](const OutputError &output) {
           return output.fidelity.varies || !output.isFloat;
         });
}

AccuracyMeter::AccuracyMeter(const Runner &reference)
    : outputs(reference.getSignature().outputs),
      classifier(Classifier::find(reference)) {
  for (auto [output, role] : zip_equal(outputs, reference.getRoles())) {
    const bool isFloat = getInfo(output.type).kind == DataTypeInfo::Kind::Float;
    // Each position along the axes that vary counts as a sample.
    const std::vector<int64_t> shape = output.atOnePosition().shape;
    channels.emplace_back(shape);
    noises.emplace_back(spreads.emplace_back(shape, role, isFloat));
    result.outputs.push_back({output.name, {}, isFloat});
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

static int64_t countNaNs(const TensorSpec &output, ArrayRef<char> data) {
  std::vector<double> values;
  const int64_t size = std::ssize(data) / getInfo(output.type).bytes;
  int64_t count = 0;
  for (int64_t first = 0; first < size; first += blockElements) {
    values.resize(std::min(blockElements, size - first));
    readElements(output.type, data.data(), first, values);
    count += count_if(values, [](double value) { return std::isnan(value); });
  }
  return count;
}

void AccuracyMeter::measureOutput(size_t index, ArrayRef<char> reference,
                                  ArrayRef<char> values, bool excusesNaN) {
  const TensorSpec &output = outputs[index];
  const int64_t size = std::ssize(values) / getInfo(output.type).bytes;
  if (size == 0)
    return;
  const int64_t block = alignTo(blockElements, spreads[index].getRowLength());
  const bool isJudged = !excusesNaN || countNaNs(output, reference) < size;
  std::vector<double> expected;
  std::vector<double> actual;
  for (int64_t first = 0; first < size; first += block) {
    expected.resize(std::min(block, size - first));
    actual.resize(expected.size());
    readElements(output.type, reference.data(), first, expected);
    readElements(output.type, values.data(), first, actual);
    result.outputs[index].error.add(expected, actual);
    channels[index].add(expected, actual);
    if (!isJudged)
      continue;
    if (excusesNaN)
      for (auto [exact, value] : zip_equal(expected, actual))
        value = std::isnan(value) ? exact : value;
    spreads[index].add(first, expected);
    noises[index].add(spreads[index], first, expected, actual);
  }
}

Error AccuracyMeter::add(const Sample &sample, Outputs reference,
                         Outputs values) {
  // A NaR spreads further than a NaN, which no width would mend.
  const bool excusesNaN = any_of(seq(outputs.size()), [&](size_t i) {
    return countNaNs(outputs[i], reference[i]) != 0;
  });
  std::array<std::vector<char>, 2> storage;
  for (auto [i, output] : enumerate(outputs))
    measureOutput(
        i, output.sortByPosition(reference[i], sample.sizes, storage[0]),
        output.sortByPosition(values[i], sample.sizes, storage[1]), excusesNaN);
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
  if (classifier && classifier->choosesClasses())
    accuracy.topOne = classifier->getCounts();
  if (languageModel)
    accuracy.perplexity = languageModel->getPerplexity();
  for (auto [i, output, meter] : enumerate(accuracy.outputs, channels))
    output.channels = meter.getErrors(
        /*areLast=*/accuracy.perplexity &&
        languageModel->getOutputIndex() == i);
  for (auto [output, spread, noise] : zip(accuracy.outputs, spreads, noises))
    output.fidelity = noise.judge(spread);
  if (accuracy.perplexity) {
    // It leaves out the padding, and knows a language model by its data too.
    quantizer::Fidelity &tokens =
        accuracy.outputs[languageModel->getOutputIndex()].fidelity;
    if (tokens.divergence || !accuracy.perplexity->labelled) {
      tokens.noise = tokens.divergence ? tokens.noise : 0;
      tokens.divergence = accuracy.perplexity->scores.getDivergence();
      tokens.quantities = std::nullopt;
      tokens.decisions = std::nullopt;
    }
  }
  // Only the model reads its cache of (batch, heads, positions, width).
  if (any_of(accuracy.outputs, [](const OutputError &output) {
        return output.fidelity.divergence.has_value();
      }))
    for (auto [output, spec] : zip(accuracy.outputs, outputs))
      if (spec.shape.size() >= 4 && !output.fidelity.divergence)
        output.fidelity = {};
  return accuracy;
}
