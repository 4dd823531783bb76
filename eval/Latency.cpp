//===- Latency.cpp - Times compiled models --------------------------------===//

#include "eval/Latency.h"

#include "llvm/ADT/STLExtras.h"

#include <chrono>

using namespace llvm;
using namespace pq::eval;

using Clock = std::chrono::steady_clock;

/// The first call of a turn only refills the caches, and is not counted.
static constexpr int timedCallsPerTurn = 3;
static constexpr int maxTurns = 1000;

static double millisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start)
      .count();
}

Latency Latency::summarize(std::vector<double> milliseconds) {
  assert(!milliseconds.empty());
  sort(milliseconds);
  const size_t count = milliseconds.size();
  return {.runs = static_cast<int64_t>(count),
          .minMs = milliseconds.front(),
          .medianMs =
              (milliseconds[(count - 1) / 2] + milliseconds[count / 2]) / 2,
          .p90Ms = milliseconds[((9 * count) - 1) / 10]};
}

/// Takes turns for about `seconds`, and summarizes each of the `series` of
/// times that they add to.
static Expected<std::vector<Latency>>
repeat(size_t series, double seconds,
       function_ref<Error(MutableArrayRef<std::vector<double>>)> takeTurn) {
  std::vector<std::vector<double>> times(series);
  const Clock::time_point start = Clock::now();
  for (int turn = 0; turn < maxTurns; ++turn) {
    if (Error error = takeTurn(times))
      return error;
    if (millisecondsSince(start) >= 1000 * seconds)
      break;
  }
  std::vector<Latency> latencies;
  transform(times, std::back_inserter(latencies), Latency::summarize);
  return latencies;
}

static Error timeCalls(Runner &runner, const Sample &sample,
                       std::vector<double> &milliseconds) {
  for (int call = 0; call <= timedCallsPerTurn; ++call) {
    const Clock::time_point start = Clock::now();
    if (Error error = runner.run(sample, 0))
      return error;
    if (call != 0)
      milliseconds.push_back(millisecondsSince(start));
  }
  return Error::success();
}

Expected<std::vector<Latency>>
pq::eval::measureLatency(ArrayRef<Runner *> runners, const Sample &sample,
                         double seconds) {
  return repeat(runners.size(), seconds, [&](auto times) -> Error {
    for (auto [runner, milliseconds] : zip_equal(runners, times))
      if (Error error = timeCalls(*runner, sample, milliseconds))
        return error;
    return Error::success();
  });
}

Expected<std::vector<Latency>> pq::eval::measureKernels(Runner &runner,
                                                        const Sample &sample,
                                                        size_t kernels,
                                                        double seconds) {
  return repeat(kernels, seconds, [&](auto times) {
    Clock::time_point start = Clock::now();
    return runner.run(sample, 0, [&](int kernel, void *) {
      times[kernel].push_back(millisecondsSince(start));
      start = Clock::now();
    });
  });
}

Expected<TokenRates> pq::eval::measureTokenRates(Runner &decoder,
                                                 const Sample &sample,
                                                 double seconds) {
  constexpr int64_t maxGenerated = 32;
  const Signature &signature = decoder.getSignature();
  execution::Executable &executable = decoder.getExecutable();
  const ArrayRef prompt(
      reinterpret_cast<const int64_t *>(sample.inputs.back().data()),
      sample.sizes.front());
  const int64_t generated =
      std::min(maxGenerated, signature.sizes.front().max - std::ssize(prompt));
  std::vector<float> logits(signature.outputs.front().shape.back());
  SmallVector<const void *> others;
  for (const std::vector<char> &input : drop_end(sample.inputs))
    others.push_back(input.data());

  auto step = [&](ArrayRef<int64_t> tokens, std::vector<double> &times) {
    const Clock::time_point start = Clock::now();
    Error error = Runner::check(executable.step(tokens, logits.data()));
    times.push_back(millisecondsSince(start));
    return error;
  };
  auto times =
      repeat(generated == 0 ? 1 : 2, seconds, [&](auto times) -> Error {
        if (Error error = Runner::check(executable.restart(others)))
          return error;
        if (Error error = step(prompt, times.front()))
          return error;
        for (int64_t i = 0; i < generated; ++i)
          if (Error error =
                  step(max_element(logits) - logits.begin(), times.back()))
            return error;
        return Error::success();
      });
  if (!times)
    return times.takeError();
  return TokenRates{
      std::ssize(prompt),
      1000 * static_cast<double>(prompt.size()) / times->front().medianMs,
      generated, generated == 0 ? 0 : 1000 / times->back().medianMs};
}
