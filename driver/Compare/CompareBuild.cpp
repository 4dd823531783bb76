//===- CompareBuild.cpp - The comparison that ends a build ----------------===//

#include "driver/Compare/CompareBuild.h"

#include "data/Subset.h"
#include "driver/Compare/Baselines.h"
#include "driver/Compare/Reporting.h"
#include "driver/Model/BuiltLibrary.h"
#include "eval/SampleError.h"
#include "execution/Emulator/Unavailable.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

// In the units of getEmulationCost: estimates and not times, so that reports
// repeat.
static constexpr int64_t second = 1'000'000'000;
static constexpr int64_t comparisonCost = 10 * second;
static constexpr int64_t confirmationCost = second;
static constexpr int64_t maxSampleCost = 300 * second;
static constexpr int64_t observationCost = 200'000;

static constexpr int64_t maxConfirmations = 4;

namespace {
class BuildComparison {
public:
  BuildComparison(eval::Report &report, Session &session, FreshBuild build)
      : report(report), session(session), build(std::move(build)),
        layers(session.getNetwork().getLayers(this->build.plan)) {}

  Error run();

private:
  Error compare(eval::Runner &library, eval::SampleSource &samples);
  Error compareEmulated(eval::Runner &library);
  Error compareTwin(eval::Runner &library);
  Error confirm(eval::Runner &library, eval::Runner &twin,
                const eval::Sample &sample, int64_t index);
  int64_t getSampleCost() const;
  eval::Subset takeSamples(int64_t count);
  bool wantsAllSamples() const {
    return session.options.request.budget.limitsAccuracy() ||
           (session.options.baselines && !session.options.baselines->empty());
  }

  eval::Report &report;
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
  return (build.manifest.work * getEmulationCost(session.getTarget())) +
         ((1 + std::ssize(layers)) * observationCost);
}

/// Notes in the report that QEMU runs these.
eval::Subset BuildComparison::takeSamples(int64_t count) {
  eval::SampleSource &all = session.getSamples();
  count = std::clamp<int64_t>(count, 1, all.size());
  report.emulation = {session.getTarget().emulator.program.str(), count,
                      all.size()};
  return session.getNetwork().getStates().empty()
             ? eval::Subset::takeSpread(all, count)
             : eval::Subset::takeFirst(all, count);
}

Error BuildComparison::compareEmulated(eval::Runner &library) {
  eval::Subset samples = takeSamples(
      wantsAllSamples() ? INT64_MAX : comparisonCost / getSampleCost());
  return compare(library, samples);
}

Error BuildComparison::confirm(eval::Runner &library, eval::Runner &twin,
                               const eval::Sample &sample, int64_t index) {
  std::vector<std::string> expected;
  auto view = [&](int kernel, const void *stored) {
    return StringRef(static_cast<const char *>(stored),
                     layers[kernel].getStoredBytes());
  };
  if (Error error = twin.run(sample, index, [&](int kernel, void *stored) {
        expected.emplace_back(view(kernel, stored));
      }))
    return error;
  std::optional<std::string> differing;
  Error failure = library.run(sample, index, [&](int kernel, void *stored) {
    if (!differing && view(kernel, stored) != expected[kernel])
      differing = "in '" + layers[kernel].tensor.name + "'";
  });
  if (failure && !failure.isA<eval::SampleError>())
    return failure;
  if (errorToBool(std::move(failure)) && !differing)
    differing = "in its status";
  if (!differing && library.getOutputs() == twin.getOutputs())
    return Error::success();
  return createStringError(
      "the library for " + report.target +
      " differs from a host build of the same plan, first " +
      differing.value_or("in an output") + "; this is a bug in the compiler");
}

Error BuildComparison::compareTwin(eval::Runner &library) {
  eval::Runner twin(std::move(build.twin), library.getSignature(),
                    library.getStates());
  eval::Subset samples = takeSamples(
      std::min(maxConfirmations, confirmationCost / getSampleCost()));
  report.emulation->hostStandsIn = true;
  if (Error error = compare(twin, session.getSamples()))
    return error;
  if (!report.comparison)
    return Error::success();
  session.listener.progress("confirming " +
                            eval::formatCount(samples.size(), "sample") +
                            " in " + report.emulation->program);
  int64_t index = 0;
  return samples.forEach([&](const eval::Sample &sample) {
    return confirm(library, twin, sample, index++);
  });
}

Error BuildComparison::run() {
  Expected<BuiltLibrary> library =
      BuiltLibrary::load(build.manifest, build.folder);
  if (!library)
    return library.takeError();
  if (!library->emulator)
    return compare(library->runner, session.getSamples());
  if (getSampleCost() > maxSampleCost && !wantsAllSamples())
    return make_error<codegen::Unavailable>(
        "one sample would take minutes in QEMU; `eval` runs it all the same");
  library->describeLayers(layers);
  return build.twin ? compareTwin(library->runner)
                    : compareEmulated(library->runner);
}

Error driver::compareBuild(eval::Report &report, Session &session,
                           FreshBuild build) {
  report.dataPath = session.getDataPath();
  report.dataRole = session.getDataRole();
  auto skip = [&](const codegen::Unavailable &reason) -> Error {
    if (session.options.request.budget.limitsAccuracy())
      return createStringError("a budget for accuracy cannot be confirmed: " +
                               reason.message());
    skipComparison(report, reason.message(), session.listener);
    return Error::success();
  };
  return handleErrors(BuildComparison(report, session, std::move(build)).run(),
                      skip);
}
