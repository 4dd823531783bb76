//===- Run.cpp - Runs a built library on a user's data --------------------===//

#include "eval/Data/NpzWriter.h"
#include "eval/SampleError.h"
#include "eval/Text.h"
#include "tools/driver/BuiltLibrary.h"
#include "tools/driver/Driver.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

Expected<RunResult> driver::run(const RunOptions &options,
                                const Listener &listener) {
  Expected<BuiltLibrary> library = BuiltLibrary::open(options.folder);
  if (!library)
    return library.takeError();
  const Signature &signature = library->manifest.signature;
  auto samples = openSamples(options.inputPath, library->manifest, options.data,
                             /*readLabels=*/false, listener);
  if (!samples)
    return samples.takeError();
  auto writer = eval::NpzWriter::create(options.outputPath, signature.outputs,
                                        (*samples)->size());
  if (!writer)
    return writer.takeError();

  RunResult result{.outputs = signature.outputs};
  listener.progress("running " + library->manifest.name);
  std::vector<int64_t> notFinite;
  auto runOne = [&](const eval::Sample &sample) {
    listener.advance(result.samples, (*samples)->size());
    if (Error error = library->runner.run(sample, result.samples++))
      return eval::blameFile(options.inputPath, std::move(error));
    if (library->runner.hadNonFiniteInput())
      notFinite.push_back(result.samples - 1);
    return (*writer)->append(library->runner.getOutputs());
  };
  if (Error error = (*samples)->forEach(runOne))
    return error;
  if (Error error = (*writer)->finish())
    return error;
  if (!notFinite.empty())
    listener.warning(formatv(
        "{0}: an input holds NaN or an infinity in {1}, first in sample {2}, "
        "and so the outputs are NaN there",
        options.inputPath, eval::formatCount(std::ssize(notFinite), "sample"),
        notFinite.front()));
  return result;
}
