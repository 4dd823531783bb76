//===- Comparison.cpp - Runs a library beside its FP32 reference ----------===//

#include "eval/Comparison.h"
#include "support/Parallel.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

#include <deque>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr double latencySeconds = 0.2;

static constexpr int64_t maxKeptBytes = 8 << 20;

namespace {
/// One sample on its way through some builds.
struct Trip {
  size_t slot;
  int64_t index;
  Sample sample;
  SmallVector<Runner *, 2> runners;
  std::optional<Error> failure;
};
} // namespace

/// Calls `run` for several samples at once, each with its own forks of
/// `runners`, and then `add` for each in order. `run` may use `scratchBytes`.
static Error runSamples(SampleSource &samples, ArrayRef<Runner *> runners,
                        int64_t scratchBytes, const Advance &advance,
                        function_ref<Error(const Trip &)> run,
                        function_ref<Error(const Trip &)> add) {
  for (const Runner *runner : runners)
    scratchBytes += runner->getOwnBytes();
  const size_t workers =
      std::min<size_t>(countWorkers(scratchBytes), samples.size());
  std::deque<Runner> forks;
  std::vector<Trip> trips;
  trips.push_back({0, 0, {}, to_vector<2>(runners), {}});
  while (trips.size() < workers) {
    Trip trip{trips.size(), 0, {}, {}, {}};
    for (const Runner *runner : runners)
      if (std::optional<Runner> fork = runner->fork())
        trip.runners.push_back(&forks.emplace_back(std::move(*fork)));
    if (trip.runners.size() != runners.size())
      break;
    trips.push_back(std::move(trip));
  }

  // An error may be followed by others, which are then of no use.
  const scope_exit dropFailures([&] {
    for (Trip &trip : trips)
      if (trip.failure)
        consumeError(std::move(*trip.failure));
  });
  auto work = [&](size_t slot) { trips[slot].failure = run(trips[slot]); };
  auto finish = [&](size_t slot) -> Error {
    if (Error error = *std::exchange(trips[slot].failure, std::nullopt))
      return error;
    return add(trips[slot]);
  };
  Batch batch(trips.size(), work, finish);
  int64_t next = 0;
  if (Error error = samples.forEach([&](const Sample &sample) {
        advance(next, samples.size());
        trips[batch.getSlot()].index = next++;
        trips[batch.getSlot()].sample = sample;
        return batch.add();
      }))
    return error;
  return batch.flush();
}

Expected<Comparison> eval::compare(Runner &reference, Runner &library,
                                   ArrayRef<Layer> layers,
                                   SampleSource &samples, bool times,
                                   const Advance &advance) {
  assert(samples.size() > 0 &&
         reference.getSignature() == library.getSignature());
  Expected<AccuracyMeter> meter = AccuracyMeter::create(reference, samples);
  if (!meter)
    return meter.takeError();
  int64_t layerBytes = 0;
  for (const Layer &layer : layers)
    layerBytes += layer.tensor.getBytes();
  std::vector<LayerError> totals = LayerMeter(layers).getErrors();
  std::vector<std::vector<ErrorMeter>> errors(countWorkers(0));
  Pool<LayerMeter> meters([&] { return std::make_unique<LayerMeter>(layers); });
  Sample firstSample;
  auto run = [&](const Trip &trip) {
    return meters.use([&](LayerMeter &own) {
      return own
          .run(*trip.runners[0], *trip.runners[1], trip.sample, trip.index)
          .moveInto(errors[trip.slot]);
    });
  };
  auto add = [&](const Trip &trip) {
    if (trip.index == 0)
      firstSample = trip.sample;
    for (auto [total, error] : zip_equal(totals, errors[trip.slot]))
      total.error.merge(error);
    return meter->add(trip.sample, trip.runners[0]->getOutputs(),
                      trip.runners[1]->getOutputs());
  };
  if (Error error = runSamples(samples, {&reference, &library}, layerBytes,
                               advance, run, add))
    return error;
  if (!times)
    return Comparison{meter->getAccuracy(), totals};
  Expected<std::vector<Latency>> latencies =
      measureLatency({&library, &reference}, firstSample, latencySeconds);
  if (!latencies)
    return latencies.takeError();
  return Comparison{meter->getAccuracy(), totals, latencies->front(),
                    latencies->back()};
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
  SmallVector<Runner *, 2> runners;
  if (!replays)
    runners.push_back(&reference);
  if (&build != &reference)
    runners.push_back(&build);
  auto run = [](const Trip &trip) -> Error {
    for (Runner *runner : trip.runners)
      if (Error error = runner->run(trip.sample, trip.index))
        return error;
    return Error::success();
  };
  auto add = [&](const Trip &trip) {
    const AccuracyMeter::Outputs exact =
        replays ? ArrayRef(kept[trip.index])
                : trip.runners.front()->getOutputs();
    if (keeps && !replays)
      kept.push_back(exact);
    return meter.add(trip.sample, exact,
                     &build == &reference ? exact
                                          : trip.runners.back()->getOutputs());
  };
  if (Error error = runSamples(samples, runners, 0, advance, run, add))
    return error;
  return meter.getAccuracy();
}
