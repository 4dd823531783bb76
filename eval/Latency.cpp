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

static Error takeTurn(Runner &runner, const Sample &sample,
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
  std::vector<std::vector<double>> times(runners.size());
  const Clock::time_point start = Clock::now();
  for (int turn = 0; turn < maxTurns; ++turn) {
    for (auto [runner, milliseconds] : zip_equal(runners, times))
      if (Error error = takeTurn(*runner, sample, milliseconds))
        return error;
    if (millisecondsSince(start) >= 1000 * seconds)
      break;
  }
  std::vector<Latency> latencies;
  transform(times, std::back_inserter(latencies), Latency::summarize);
  return latencies;
}
