//===- CompareBuild.cpp - The comparison that ends a build ----------------===//

#include "driver/Compare/CompareBuild.h"

#include "driver/Compare/Reporting.h"
#include "driver/Model/BuiltLibrary.h"
#include "eval/SampleError.h"
#include "execution/Host/Unavailable.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

// In the units of getEmulationCost. They are estimates and not measured times,
// so that the same build always gives the same report.
static constexpr int64_t second = 1'000'000'000;
static constexpr int64_t comparisonCost = 10 * second;
static constexpr int64_t confirmationCost = second;
static constexpr int64_t maxSampleCost = 300 * second;
static constexpr int64_t observationCost = 200'000;

static constexpr int64_t maxConfirmations = 4;

namespace {
class BuildComparison {
public:
  BuildComparison(report::Report &report, Session &session, FreshBuild build)
      : report(report), session(session), build(build),
        layers(session.getNetwork().getLayers(build.plan)) {
    // A decoder has no NAME_trace.
    if (session.getNetwork().isDecoder())
      layers.clear();
  }

  Error run();

private:
  Error compare(eval::Runner &library, eval::SampleSource &samples);

  Error compareOnHost(eval::Runner &library);
  Error confirm(eval::Runner &library, const eval::Sample &sample,
                int64_t index);
  int64_t getSampleCost() const;
  eval::Subset takeSamples(int64_t count);
  bool wantsAllSamples() const {
    return session.options.request.budget.limitsAccuracy() ||
           (session.options.baselines && !session.options.baselines->empty());
  }

  report::Report &report;
  Session &session;
  FreshBuild build;
  std::vector<eval::Layer> layers;
};
} // namespace

Error BuildComparison::compare(eval::Runner &library,
                               eval::SampleSource &samples) {
  Expected<eval::Runner &> reference = session.getReference();
  if (!reference)
    return reference.takeError();
  if (Error error = addComparison(report, *reference, library, layers, samples,
                                  session.listener))
    return error;
  if (!usesPosits(build.plan) && !session.options.baselines)
    return Error::success();
  return addBaselines(report, session, library, samples);
}

int64_t BuildComparison::getSampleCost() const {
  return (build.manifest.work * execution::getEmulationCost(build.target)) +
         ((1 + std::ssize(layers)) * observationCost);
}

/// Notes in the report that QEMU runs these.
eval::Subset BuildComparison::takeSamples(int64_t count) {
  eval::SampleSource &all = session.getSamples();
  count = std::clamp<int64_t>(count, 1, all.size());
  report.emulation = {build.target.emulator.program.str(), count, all.size()};
  return session.getNetwork().takeSamples(all, count);
}

Error BuildComparison::confirm(eval::Runner &library,
                               const eval::Sample &sample, int64_t index) {
  std::vector<std::string> expected;
  auto view = [&](const eval::Runner &runner, int kernel, const void *stored) {
    return StringRef(static_cast<const char *>(stored),
                     layers[kernel].at(runner.getSizes()).getStoredBytes());
  };
  if (Error error =
          build.hostBuild->run(sample, index, [&](int kernel, void *stored) {
            expected.emplace_back(view(*build.hostBuild, kernel, stored));
          }))
    return error;
  std::optional<std::string> differing;
  Error failure = library.run(sample, index, [&](int kernel, void *stored) {
    if (!differing && view(library, kernel, stored) != expected[kernel])
      differing = "in '" + layers[kernel].tensor.name + "'";
  });
  if (failure && !failure.isA<eval::SampleError>())
    return failure;
  if (errorToBool(std::move(failure)) && !differing)
    differing = "in its status";
  if (!differing && library.getOutputs() == build.hostBuild->getOutputs())
    return Error::success();
  return createStringError(
      "the library for " + report.target +
      " differs from a host build of the same plan, first " +
      differing.value_or("in an output") + "; this is a bug in the compiler");
}

Error BuildComparison::compareOnHost(eval::Runner &library) {

  eval::Subset samples = takeSamples(
      std::min(maxConfirmations, confirmationCost / getSampleCost()));
  report.emulation->ranOnHost = true;
  if (Error error = compare(*build.hostBuild, session.getSamples()))
    return error;
  if (!report.comparison)
    return Error::success();
  session.listener.progress("confirming " +
                            report::formatCount(samples.size(), "sample") +
                            " in " + report.emulation->program);
  int64_t index = 0;
  return samples.forEach([&](const eval::Sample &sample) {
    return confirm(library, sample, index++);
  });
}

Error BuildComparison::run() {
  Expected<BuiltLibrary> library =
      BuiltLibrary::load(build.manifest, build.target, build.folder);
  if (!library)
    return library.takeError();
  session.getNetwork().judge(library->runner);
  if (!library->emulator)
    return compare(library->runner, session.getSamples());
  if (getSampleCost() > maxSampleCost && !wantsAllSamples())
    return make_error<execution::Unavailable>(
        "one sample would take minutes in QEMU; `eval` runs it all the same");

  if (build.hostBuild)
    return compareOnHost(library->runner);
  eval::Subset samples = takeSamples(
      wantsAllSamples() ? INT64_MAX : comparisonCost / getSampleCost());
  return compare(library->runner, samples);
}

Error driver::compareBuild(report::Report &report, Session &session,
                           FreshBuild build) {
  report.dataPath = session.getDataPath();
  report.dataRole = session.getDataRole();
  auto skip = [&](const execution::Unavailable &reason) -> Error {
    if (session.options.request.budget.limitsAccuracy())
      return createStringError("a budget for accuracy cannot be confirmed: " +
                               reason.message());
    skipComparison(report, reason.message(), session.listener);
    return Error::success();
  };
  return handleErrors(BuildComparison(report, session, build).run(), skip);
}
