//===- Baselines.cpp - Sets simulated formats beside a library ------------===//

#include "driver/Compare/CompareBuild.h"

#include "eval/SampleError.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

/// A few seconds of FP32. A count and not a time, so that a build always gives
/// the same report.
static constexpr int64_t affordableWork = 100'000'000'000;
static constexpr int64_t leastSamples = 8;

static std::vector<quantizer::Baseline>
listBaselines(Session &session, ArrayRef<quantizer::Baseline> defaults) {
  const ModelOptions &options = session.options;
  if (options.calibrationPath.empty() ||
      !expectedToStdOptional(session.getPlanning().hasUsableData())
           .value_or(true))
    return {};
  if (options.baselines)
    return *options.baselines;
  // Each would take as long again as the build.
  if (session.getNetwork().isDecoder())
    return {};
  return defaults;
}

std::vector<report::Simulated>
driver::simulateBaselines(Session &session, eval::Yardstick &yardstick,
                          ArrayRef<quantizer::Baseline> defaults) {
  std::vector<report::Simulated> results;
  for (const quantizer::Baseline baseline : listBaselines(session, defaults)) {
    if (auto result = session.getPlanning().simulate(
            baseline, session.options.request.techniques, yardstick))
      results.push_back(std::move(*result));
    else
      session.listener.warning("the simulation of " + toString(baseline) +
                               " is left out: " + toString(result.takeError()));
  }
  return results;
}

static int64_t countSamples(Session &session, int64_t samples) {
  if (session.options.baselines)
    return samples;
  const int64_t work = std::max<int64_t>(1, session.getPlanning().getWork());
  return std::min(samples, std::max(leastSamples, affordableWork / work));
}

Error driver::addBaselines(report::Report &report, Session &session,
                           eval::Runner &library, eval::SampleSource &all) {
  const std::vector<quantizer::Baseline> usual =
      quantizer::listUsualBaselines();
  if (listBaselines(session, usual).empty())
    return Error::success();
  Expected<eval::Runner &> reference = session.getReference();
  if (!reference)
    return reference.takeError();
  const int64_t count = countSamples(session, all.size());
  eval::Subset subset = session.getNetwork().takeSamples(all, count);
  eval::Yardstick yardstick(*reference, subset, session.listener.advance);
  report::Baselines baselines;
  baselines.areRequested = session.options.baselines.has_value();
  if (Error error = yardstick.measure(*reference).moveInto(baselines.reference))
    return eval::blameFile(report.dataPath, std::move(error));
  if (count == all.size())
    baselines.library = static_cast<const eval::Accuracy &>(*report.comparison);
  else if (Error error = yardstick.measure(library).moveInto(baselines.library))
    return eval::blameFile(report.dataPath, std::move(error));
  baselines.simulated = simulateBaselines(session, yardstick, usual);
  if (!baselines.simulated.empty())
    report.baselines = std::move(baselines);
  return Error::success();
}
