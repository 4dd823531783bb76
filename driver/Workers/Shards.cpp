//===- Shards.cpp - A comparison whose samples run elsewhere --------------===//

#include "driver/Workers/Shards.h"

#include "driver/Workers/Tasks.h"
#include "eval/SampleError.h"
#include "report/Text.h"

#include <deque>

using namespace llvm;
using namespace pq;
using namespace pq::driver;

/// Of a task and its answer together.
static constexpr int64_t maxShardBytes = 8 << 20;

static int64_t chooseShardSamples(const Signature &signature, int64_t samples,
                                  const Workers &workers) {
  if (workers.shardSamples)
    return *workers.shardSamples;
  int64_t bytes = 1;
  for (const TensorSpec &tensor : concat<const TensorSpec>(
           signature.inputs, signature.outputs, signature.outputs))
    bytes += tensor.getBytes();
  return std::clamp<int64_t>(maxShardBytes / bytes, 1,
                             divideCeil(samples, workers.maxPending));
}

Expected<eval::Comparison>
driver::compareInShards(eval::Runner &reference, ArrayRef<eval::Layer> layers,
                        eval::SampleSource &samples, StringRef dataPath,
                        const Workers &workers, const Listener &listener) {
  if (!reference.getStates().empty())
    return createStringError("the samples of a model with state are the steps "
                             "of one sequence, which workers cannot share");
  listener.progress("comparing with FP32 on " +
                    report::formatCount(samples.size(), "sample"));
  auto meter = eval::AccuracyMeter::create(reference, samples);
  if (!meter)
    return meter.takeError();
  std::vector<eval::LayerError> errors = eval::LayerMeter(layers).getErrors();

  std::deque<std::vector<eval::Sample>> pending;
  auto measureOldest = [&]() -> Error {
    const auto outcomes = unpack<ShardAnswer>(workers.takeAnswer());
    for (auto [sample, outcome] : zip_equal(pending.front(), outcomes)) {
      for (auto [total, part] : zip_equal(errors, outcome.layers))
        total.error.merge(part);
      if (Error error =
              meter->add(sample, outcome.referenceOutputs, outcome.outputs))
        return error;
    }
    pending.pop_front();
    listener.advance(meter->getSamples(), samples.size());
    return Error::success();
  };

  const int64_t shardSamples =
      chooseShardSamples(reference.getSignature(), samples.size(), workers);
  Shard shard{dataPath.str(), 0, {}};
  auto add = [&](const eval::Sample &sample) -> Error {
    shard.samples.push_back(sample);
    const int64_t end = shard.firstIndex + std::ssize(shard.samples);
    if (std::ssize(shard.samples) < shardSamples && end < samples.size())
      return Error::success();
    workers.submit(pack(shard));
    pending.push_back(std::exchange(shard.samples, {}));
    shard.firstIndex = end;
    return pending.size() < workers.maxPending ? Error::success()
                                               : measureOldest();
  };
  if (Error error = samples.forEach(add))
    return error;
  while (!pending.empty())
    if (Error error = measureOldest())
      return error;
  return eval::Comparison{meter->getAccuracy(), std::move(errors)};
}

Expected<std::string> driver::runShard(eval::Runner &reference,
                                       eval::Runner &library,
                                       ArrayRef<eval::Layer> layers,
                                       StringRef task) {
  const auto shard = unpack<Shard>(task);
  eval::LayerMeter meter(layers);
  ShardAnswer outcomes;
  for (const eval::Sample &sample : shard.samples) {
    const int64_t index = shard.firstIndex + std::ssize(outcomes);
    auto errors = meter.run(reference, library, sample, index);
    if (!errors)
      return eval::blameFile(shard.dataPath, errors.takeError());
    outcomes.push_back(
        {reference.getOutputs(), library.getOutputs(), std::move(*errors)});
  }
  return pack(outcomes);
}
