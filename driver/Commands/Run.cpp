//===- Run.cpp - Runs a built library on a user's data --------------------===//

#include "data/Numpy/NpzWriter.h"
#include "data/Open/Readers.h"
#include "driver/Commands/Commands.h"
#include "driver/Folder/Overwriting.h"
#include "driver/Model/BuiltLibrary.h"
#include "eval/SampleError.h"
#include "report/Json.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

static constexpr StringLiteral otherEndings =
    ".arrow .bin .bmp .csv .gz .h5 .hdf5 .htm .html .jpeg .jpg .json .jsonl "
    ".mat .npy .onnx .parquet .pb .pickle .pkl .png .pt .pth .raw "
    ".safetensors .tif .tiff .tsv .txt .wav .xls .xlsx .xml .yaml .yml";

static Error checkOutputPath(const RunOptions &options,
                             const Manifest &manifest) {
  const Path output = options.outputPath;
  std::vector<Path> inputs = manifest.listFiles(options.folder);
  inputs.emplace_back(options.dataPath);
  if (Error error = checkMayOverwrite(output, inputs))
    return error;
  const auto kind = expectedToOptional(eval::identifyFile(output));
  if (!kind || *kind == eval::FileKind::Npz)
    return Error::success();

  // Such a file is no earlier result, and may be a moved model or its weights.
  std::error_code ignored;
  if (*kind == eval::FileKind::Other &&
      canonical(output, ignored).extension() != ".npz")
    return createStringError("'" + options.outputPath +
                             "' is a binary file of another kind, and would be "
                             "overwritten; remove it, or choose another name");
  for (const Path &path : manifest.model.listCandidates(options.folder))
    if (auto model =
            expectedToOptional(importer::OnnxModel::load(path.string())))
      if (Error error = checkMayOverwrite(output, listModelFiles(path, *model)))
        return error;
  return Error::success();
}

/// Another tool would trust the ending, and misread the file.
static Error checkOutputEnding(const Path &output) {
  const std::string ending = StringRef(output.extension().native()).lower();
  if (!is_contained(split(otherEndings, ' '), ending))
    return Error::success();
  return createStringError(formatv(
      "--output is written as an .npz, but '{0}' ends in {1}; name it '{2}'",
      output.string(), ending,
      Path(output).replace_extension(".npz").string()));
}

static Result describeOutputs(ArrayRef<TensorSpec> outputs, int64_t samples) {
  Result result{report::dump({{"samples", samples},
                              {"outputs", report::toJson(outputs)}}),
                "Ran " + report::formatCount(samples, "sample") +
                    ", and wrote\n"};
  report::Table table("ll");
  for (TensorSpec output : outputs) {
    output.shape.insert(output.shape.begin(), samples);
    table.addRow({output.name, report::formatSizes(output.shape)});
  }
  raw_string_ostream os(result.text);
  table.print(os);
  return result;
}

Expected<Result> driver::execute(const RunOptions &options,
                                 const Listener &listener) {
  Expected<BuiltLibrary> library = BuiltLibrary::open(options.folder);
  if (!library)
    return library.takeError();
  if (Error error = checkOutputPath(options, library->manifest))
    return error;
  if (Error error = checkOutputEnding(options.outputPath))
    return error;
  const Signature &signature = library->manifest.signature;
  auto samples = openSamples(options, library->manifest,
                             /*readLabels=*/false, listener);
  if (!samples)
    return samples.takeError();
  auto writer = eval::NpzWriter::create(options.outputPath, signature.outputs,
                                        (*samples)->size());
  if (!writer)
    return writer.takeError();

  int64_t done = 0;
  listener.progress("running " + library->manifest.name);
  std::vector<int64_t> notFinite;
  eval::RangeCheck ranges(library->manifest.calibration.ranges,
                          signature.inputs);
  auto runOne = [&](const eval::Sample &sample) {
    ranges.add(sample, done);
    listener.advance(done, (*samples)->size());
    if (Error error = library->runner.run(sample, done++))
      return eval::blameFile(options.dataPath, std::move(error));
    if (library->runner.hadNonFiniteInput())
      notFinite.push_back(done - 1);
    return (*writer)->append(library->runner.getOutputs());
  };
  if (Error error = (*samples)->forEach(runOne))
    return error;
  if (Error error = (*writer)->finish())
    return error;
  for (const std::string &warning : ranges.getWarnings())
    listener.warning(options.dataPath + ": " + warning);
  if (!notFinite.empty())
    listener.warning(formatv(
        "{0}: an input holds NaN or an infinity, or a layer computes NaN, in "
        "{1}, first in sample {2}, and so the outputs are NaN there",
        options.dataPath, report::formatCount(std::ssize(notFinite), "sample"),
        notFinite.front()));
  return describeOutputs(signature.outputs, done);
}
