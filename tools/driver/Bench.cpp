//===- Bench.cpp - Times a built library, or counts its work --------------===//

#include "eval/Data/Subset.h"
#include "eval/Data/Synthetic.h"
#include "eval/SampleError.h"
#include "tools/driver/BuiltLibrary.h"
#include "tools/driver/Driver.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

static Expected<eval::Sample> readFirstSample(StringRef path,
                                              const Manifest &manifest) {
  auto samples = path.empty()
                     ? eval::makeSyntheticSamples(manifest.signature, 1,
                                                  /*seed=*/0, manifest.states)
                     : openSamples(path, manifest, /*readLabels=*/false);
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
  result.latency = latencies->front();
  return result;
}

Expected<BenchResult> driver::bench(const BenchOptions &options) {
  Expected<BuiltLibrary> library =
      BuiltLibrary::open(options.folder, /*measures=*/true);
  if (!library)
    return library.takeError();
  const Manifest &manifest = library->manifest;
  auto sample = readFirstSample(options.inputPath, manifest);
  if (!sample)
    return sample.takeError();

  Expected<BenchResult> result = measure(*library, *sample, options.seconds);
  if (result || !result.errorIsA<eval::SampleError>())
    return result;
  if (!options.inputPath.empty())
    return eval::blameFile(options.inputPath, result.takeError());
  return createStringError("synthetic " + toString(result.takeError()) +
                           "; give a real one with --input");
}
