//===- Run.cpp - Runs a built library on a user's data --------------------===//

#include "data/NpzWriter.h"
#include "data/Readers.h"
#include "driver/Folder/Overwriting.h"
#include "driver/Model/BuiltLibrary.h"
#include "driver/Options/Options.h"
#include "eval/SampleError.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

static Error checkOutputPath(const RunOptions &options,
                             const Manifest &manifest) {
  const Path output = options.outputPath;
  std::vector<Path> inputs = manifest.listFiles(options.folder);
  inputs.emplace_back(options.inputPath);
  if (Error error = checkMayOverwrite(output, inputs))
    return error;
  const auto kind = expectedToOptional(eval::identifyFile(output));
  if (!kind || *kind == eval::FileKind::Npz)
    return Error::success();

  // It is no earlier result, and may be a model that has moved, or its weights.
  std::error_code ignored;
  if (*kind == eval::FileKind::Other &&
      canonical(output, ignored).extension() != ".npz")
    return createStringError("'" + options.outputPath +
                             "' is a binary file of another kind, and would be "
                             "overwritten; remove it, or choose another name");
  for (const Path &path : manifest.model.follow(options.folder))
    if (auto model =
            expectedToOptional(importer::OnnxModel::load(path.string())))
      if (Error error = checkMayOverwrite(output, listModelFiles(path, *model)))
        return error;
  return Error::success();
}

Expected<RunResult> driver::run(const RunOptions &options,
                                const Listener &listener) {
  Expected<BuiltLibrary> library = BuiltLibrary::open(options.folder);
  if (!library)
    return library.takeError();
  if (Error error = checkOutputPath(options, library->manifest))
    return error;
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
  eval::RangeCheck ranges(library->manifest.calibration.ranges,
                          signature.inputs);
  auto runOne = [&](const eval::Sample &sample) {
    ranges.add(sample, result.samples);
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
  for (const std::string &warning : ranges.getWarnings())
    listener.warning(options.inputPath + ": " + warning);
  if (!notFinite.empty())
    listener.warning(formatv(
        "{0}: an input holds NaN or an infinity, or a layer computes NaN, in "
        "{1}, first in sample {2}, and so the outputs are NaN there",
        options.inputPath, eval::formatCount(std::ssize(notFinite), "sample"),
        notFinite.front()));
  return result;
}
