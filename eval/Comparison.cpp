//===- Comparison.cpp - Runs a library beside its FP32 reference ----------===//

#include "eval/Comparison.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr double latencySeconds = 0.2;

static constexpr int64_t maxKeptBytes = 8 << 20;

Expected<Comparison> eval::compare(Runner &reference, Runner &library,
                                   ArrayRef<Layer> layers,
                                   SampleSource &samples, bool times,
                                   const Advance &advance) {
  assert(samples.size() > 0 &&
         reference.getSignature() == library.getSignature());
  Expected<AccuracyMeter> meter = AccuracyMeter::create(reference, samples);
  if (!meter)
    return meter.takeError();
  LayerMeter layerMeter(layers);
  Sample firstSample;
  auto add = [&](const Sample &sample) -> Error {
    const int64_t index = meter->getSamples();
    advance(index, samples.size());
    if (index == 0)
      firstSample = sample;
    if (Error error =
            layerMeter.run(reference, library, sample, index).takeError())
      return error;
    return meter->add(sample, reference.getOutputs(), library.getOutputs());
  };
  if (Error error = samples.forEach(add))
    return error;
  if (!times)
    return Comparison{meter->getAccuracy(), layerMeter.getErrors()};
  Expected<std::vector<Latency>> latencies =
      measureLatency({&library, &reference}, firstSample, latencySeconds);
  if (!latencies)
    return latencies.takeError();
  return Comparison{meter->getAccuracy(), layerMeter.getErrors(),
                    latencies->front(), latencies->back()};
}

Yardstick::Yardstick(Runner &reference, SampleSource &samples, Advance advance)
    : reference(reference), samples(samples), advance(std::move(advance)) {
  int64_t bytes = 0;
  for (const TensorSpec &output : reference.getSignature().outputs)
    bytes += samples.size() * output.getBytes();
  keeps = bytes <= maxKeptBytes;
}

Expected<Accuracy> Yardstick::measure(Runner &build) {
  if (!emptyMeter)
    if (Error error =
            AccuracyMeter::create(reference, samples).moveInto(emptyMeter))
      return error;
  AccuracyMeter meter = *emptyMeter;
  const bool replays = std::ssize(kept) == samples.size();
  if (!replays)
    kept.clear();
  auto add = [&](const Sample &sample) -> Error {
    const int64_t index = meter.getSamples();
    advance(index, samples.size());
    if (!replays)
      if (Error error = runReference(sample, index))
        return error;
    const AccuracyMeter::Outputs outputs =
        replays ? ArrayRef(kept[index]) : reference.getOutputs();
    if (&build == &reference)
      return meter.add(sample, outputs, outputs);
    if (Error error = build.run(sample, index))
      return error;
    return meter.add(sample, outputs, build.getOutputs());
  };
  if (Error error = samples.forEach(add))
    return error;
  return meter.getAccuracy();
}

Error Yardstick::runReference(const Sample &sample, int64_t index) {
  if (Error error = reference.run(sample, index))
    return error;
  if (keeps)
    kept.push_back(reference.getOutputs());
  return Error::success();
}
