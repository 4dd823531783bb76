//===- Bench.cpp - Times a built library, or counts its work --------------===//

#include "data/Subset.h"
#include "data/Synthetic.h"
#include "driver/Model/BuiltLibrary.h"
#include "driver/Model/PicturePreprocessing.h"
#include "driver/Options/Options.h"
#include "eval/SampleError.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

static Expected<eval::Sample> readFirstSample(const BenchOptions &options,
                                              const Manifest &manifest,
                                              const Listener &listener) {
  const std::string &path = options.inputPath;
  if (path.empty())
    if (Error error =
            PicturePreprocessing(options.data.preprocessing, {}, listener).checkUsed())
      return error;
  auto samples = path.empty()
                     ? eval::makeSyntheticSamples(manifest.signature, 1,
                                                  /*seed=*/0, manifest.states)
                     : openSamples(path, manifest, options.data,
                                   /*readLabels=*/false, listener);
  if (!samples)
    return samples.takeError();
  return eval::readFirstSample(**samples);
}

static Expected<BenchResult>
measure(BuiltLibrary &library, const eval::Sample &sample, double seconds) {
  BenchResult result{library.manifest.name, library.manifest.target};
  if (library.emulator) {
    if (Error error = library.runner.run(sample, 0))
      return error;
    result.instructions = library.emulator->getLastCall().instructions;
    result.stackBytes = library.emulator->getLastCall().stackBytes;
    return result;
  }
  auto latencies = eval::measureLatency({&library.runner}, sample, seconds);
  if (!latencies)
    return latencies.takeError();
  result.threads = library.manifest.threads;
  result.latency = latencies->front();
  return result;
}

static Error countKernels(BuiltLibrary &library, const eval::Sample &sample,
                          MutableArrayRef<KernelProfile> profile) {
  codegen::EmulatedExecutable &emulator = *library.emulator;
  std::vector<int64_t> bytes;
  for (const KernelProfile &entry : profile)
    bytes.push_back(entry.kernel.storedBytes);
  emulator.setResultBytes(std::move(bytes));
  int64_t count = emulator.countInstructions();
  return library.runner.run(sample, 0, [&](int kernel, void *) {
    const int64_t before = std::exchange(count, emulator.countInstructions());
    profile[kernel].instructions = count - before;
  });
}

static Error timeKernels(BuiltLibrary &library, const eval::Sample &sample,
                         double seconds,
                         MutableArrayRef<KernelProfile> profile) {
  auto latencies =
      eval::measureKernels(library.runner, sample, profile.size(), seconds);
  if (!latencies)
    return latencies.takeError();
  for (auto [entry, latency] : zip_equal(profile, *latencies))
    entry.latency = latency;
  return Error::success();
}

static Expected<std::vector<KernelProfile>>
profileKernels(BuiltLibrary &library, const eval::Sample &sample,
               double seconds) {
  std::vector<KernelProfile> profile;
  profile.reserve(library.manifest.kernels.size());
  for (const KernelRecord &kernel : library.manifest.kernels)
    profile.push_back({kernel});
  if (Error error = library.emulator
                        ? countKernels(library, sample, profile)
                        : timeKernels(library, sample, seconds, profile))
    return error;

  auto getCost = [](const KernelProfile &entry) {
    return entry.latency ? entry.latency->medianMs
                         : static_cast<double>(entry.instructions);
  };
  const double total = sum_of(map_range(profile, getCost));
  for (KernelProfile &entry : profile)
    entry.share = total > 0 ? getCost(entry) / total : 0;
  return profile;
}

Expected<BenchResult> driver::bench(const BenchOptions &options,
                                    const Listener &listener) {
  Expected<BuiltLibrary> library =
      BuiltLibrary::open(options.folder, /*measures=*/true, options.threads);
  if (!library)
    return library.takeError();
  const Manifest &manifest = library->manifest;
  if (options.profiles && manifest.kernels.empty())
    return createStringError("'" + options.folder +
                             "' does not list its kernels, as --profile needs; "
                             "build again");
  auto sample = readFirstSample(options, manifest, listener);
  if (!sample)
    return sample.takeError();

  Expected<BenchResult> result = measure(*library, *sample, options.seconds);
  if (result && options.profiles)
    if (Error error = profileKernels(*library, *sample, options.seconds)
                          .moveInto(result->profile))
      return error;
  if (result || !result.errorIsA<eval::SampleError>())
    return result;
  if (!options.inputPath.empty())
    return eval::blameFile(options.inputPath, result.takeError());
  return createStringError("synthetic " + toString(result.takeError()) +
                           "; give a real one with --input");
}
