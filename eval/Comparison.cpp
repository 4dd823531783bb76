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
  for (const std::vector<char> &output : reference.getOutputs())
    totalBytes += samples.size() * std::ssize(output);
  if (totalBytes <= maxKeptBytes) {
    expected = reference.getOutputs();
    kept.reserve(totalBytes);
  }
}

Expected<Accuracy> Yardstick::measure(Runner &build) {
  if (!emptyMeter)
    if (Error error =
            AccuracyMeter::create(reference, samples).moveInto(emptyMeter))
      return error;
  AccuracyMeter meter = *emptyMeter;
  const bool replays = std::ssize(kept) == totalBytes && !expected.empty();
  if (!replays)
    kept.clear();
  auto add = [&](const Sample &sample) -> Error {
    const int64_t index = meter.getSamples();
    advance(index, samples.size());
    if (replays)
      recall(index);
    else if (Error error = runReference(sample, index))
      return error;
    const AccuracyMeter::Outputs outputs =
        replays ? ArrayRef(expected) : reference.getOutputs();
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
  if (totalBytes <= maxKeptBytes)
    for (const std::vector<char> &output : reference.getOutputs())
      append_range(kept, output);
  return Error::success();
}

void Yardstick::recall(int64_t index) {
  const char *next = kept.data() + (index * (totalBytes / samples.size()));
  for (std::vector<char> &output : expected) {
    std::copy_n(next, output.size(), output.begin());
    next += output.size();
  }
}
