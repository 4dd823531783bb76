//===- Bench.cpp - Times a built library ----------------------------------===//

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
  std::optional<eval::Sample> first;
  // An error is the one way to stop a visit.
  Error stop = (*samples)->forEach([&](const eval::Sample &sample) {
    first = sample;
    return createStringError("enough");
  });
  if (!first)
    return stop;
  consumeError(std::move(stop));
  return std::move(*first);
}

Expected<BenchResult> driver::bench(const BenchOptions &options) {
  Expected<BuiltLibrary> library = BuiltLibrary::open(options.folder);
  if (!library)
    return library.takeError();
  const Manifest &manifest = library->manifest;
  auto sample = readFirstSample(options.inputPath, manifest);
  if (!sample)
    return sample.takeError();

  auto latencies =
      eval::measureLatency({&library->runner}, *sample, options.seconds);
  if (latencies)
    return BenchResult{manifest.name, manifest.target, latencies->front()};
  if (!options.inputPath.empty())
    return eval::blameFile(options.inputPath, latencies.takeError());
  return createStringError("synthetic " + toString(latencies.takeError()) +
                           "; give a real one with --input");
}
