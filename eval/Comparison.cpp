//===- Comparison.cpp - Runs a library beside its FP32 reference ----------===//

#include "eval/Comparison.h"

#include "eval/Data/Elements.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr double latencySeconds = 0.2;

namespace {
class Comparer {
public:
  Comparer(Runner &reference, Runner &library, ArrayRef<Layer> layers)
      : reference(reference), library(library), layerMeter(layers),
        classifier(Classifier::find(library.getSignature().outputs,
                                    library.getStates())) {
    for (const TensorSpec &output : library.getSignature().outputs)
      result.outputs.push_back({output.name, {}});
  }

  Error add(const Sample &sample);
  Expected<Comparison> finish();

private:
  Error compareOutputs(std::optional<int64_t> label);

  Runner &reference;
  Runner &library;
  LayerMeter layerMeter;
  std::optional<Classifier> classifier;
  Sample firstSample;
  Comparison result;
};
} // namespace

Error Comparer::add(const Sample &sample) {
  if (Error error =
          reference.run(sample, result.samples, [&](int kernel, void *stored) {
            layerMeter.keepReference(kernel, stored);
          }))
    return error;
  if (Error error =
          library.run(sample, result.samples, [&](int kernel, void *stored) {
            layerMeter.measure(kernel, stored);
          }))
    return error;
  if (Error error = compareOutputs(sample.label))
    return error;
  if (result.samples == 0)
    firstSample = sample;
  result.labelled |= sample.label.has_value();
  ++result.samples;
  return Error::success();
}

Error Comparer::compareOutputs(std::optional<int64_t> label) {
  for (auto [i, spec] : enumerate(library.getSignature().outputs)) {
    const std::vector<double> expected =
        toDoubles(spec.type, reference.getOutputs()[i]);
    const std::vector<double> actual =
        toDoubles(spec.type, library.getOutputs()[i]);
    result.outputs[i].error.add(expected, actual);
    if (classifier && classifier->getOutputIndex() == i)
      if (Error error =
              classifier->add(result.samples, expected, actual, label))
        return error;
  }
  return Error::success();
}

Expected<Comparison> Comparer::finish() {
  Expected<std::vector<Latency>> latencies =
      measureLatency({&reference, &library}, firstSample, latencySeconds);
  if (!latencies)
    return latencies.takeError();
  result.referenceLatency = latencies->front();
  result.latency = latencies->back();
  result.layers = layerMeter.getErrors();
  if (classifier)
    result.topOne = classifier->getCounts();
  return std::move(result);
}

Expected<Comparison> eval::compare(Runner &reference, Runner &library,
                                   ArrayRef<Layer> layers,
                                   SampleSource &samples) {
  assert(samples.size() > 0 &&
         reference.getSignature() == library.getSignature());
  Comparer comparer(reference, library, layers);
  if (Error error = samples.forEach(
          [&](const Sample &sample) { return comparer.add(sample); }))
    return error;
  return comparer.finish();
}
