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

static Error checkOutputPath(const Path &output, const RunOptions &options,
                             const Manifest &manifest) {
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
    return createStringError("'" + output.string() +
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

namespace {
/// Writes all samples' outputs to one file, or each one's to its own.
class OutputWriter {
public:
  OutputWriter(const RunOptions &options, const Manifest &manifest)
      : options(options), manifest(manifest), path(options.outputPath),
        isFolder(!path.has_filename()) {}

  /// Finds every fault that it can before any sample is run.
  Error open(eval::SampleSource &samples) {
    return isFolder ? openFolder(samples) : openFile(samples);
  }

  Error add(const eval::Runner &runner) {
    ArrayRef<std::vector<char>> values = runner.getOutputs();
    if (!isFolder) {
      if (Error error = checkShapes(runner.getSizes()))
        return error;
      if (!writer)
        if (Error error = eval::NpzWriter::create(path.string(), outputs, count)
                              .moveInto(writer))
          return error;
      return writer->append(values);
    }
    const Path &file = files[written++];
    std::error_code failure;
    if (create_directories(file.parent_path(), failure); failure)
      return createFileError(file.parent_path().string(), failure);
    if (Error error =
            eval::NpzWriter::create(
                file.string(), manifest.signature.at(runner.getSizes()).outputs,
                std::nullopt)
                .moveInto(writer))
      return error;
    if (Error error = writer->append(values))
      return error;
    return writer->finish();
  }

  Expected<Result> finish(int64_t samples) {
    if (isFolder)
      return Result{
          report::dump(
              {{"samples", samples},
               {"outputs", report::toJson(manifest.signature.outputs)}}),
          "Ran " + report::formatCount(samples, "sample") +
              ", and wrote a file for each\n"};
    if (Error error = writer->finish())
      return error;
    return describeOutputs(outputs, samples);
  }

private:
  Error checkShapes(ArrayRef<int64_t> sizes) {
    const auto before =
        std::exchange(outputs, manifest.signature.at(sizes).outputs);
    if (before.empty() || before == outputs)
      return Error::success();
    return createStringError(
        "the samples' outputs differ in shape, so one file cannot hold them; "
        "give --output a folder, with a / at its end");
  }

  Error openFile(eval::SampleSource &samples) {
    if (Error error = checkOutputPath(path, options, manifest))
      return error;
    if (Error error = checkOutputEnding(path))
      return error;
    count = samples.size();
    if (manifest.signature.sizes.empty() || manifest.signature.findsSizes())
      return Error::success();
    return samples.forEach(
        [&](const eval::Sample &sample) { return checkShapes(sample.sizes); });
  }

  Error openFolder(eval::SampleSource &samples) {
    std::set<Path> taken;
    return samples.forEach([&](const eval::Sample &sample) -> Error {
      // Numbers of one width sort as the samples do.
      std::string number = utostr(files.size());
      number.insert(0, itostr(samples.size() - 1).size() - number.size(), '0');
      const Path &file = files.emplace_back(
          (path / (sample.file.empty() ? number : sample.file))
              .replace_extension(".npz"));
      if (!taken.insert(file).second)
        return createStringError("the outputs of two samples would both be '" +
                                 file.string() + "'; rename one");
      return checkOutputPath(file, options, manifest);
    });
  }

  const RunOptions &options;
  const Manifest &manifest;
  Path path;
  bool isFolder;
  std::vector<TensorSpec> outputs;
  std::vector<Path> files;
  size_t written = 0;
  int64_t count = 0;
  std::unique_ptr<eval::NpzWriter> writer;
};
} // namespace

Expected<Result> driver::execute(const RunOptions &options,
                                 const Listener &listener) {
  Expected<BuiltLibrary> library = BuiltLibrary::open(options.folder);
  if (!library)
    return library.takeError();
  const Signature &signature = library->manifest.signature;
  auto samples = openSamples(options, library->manifest,
                             /*readLabels=*/false, listener);
  if (!samples)
    return samples.takeError();
  OutputWriter writer(options, library->manifest);
  if (Error error = writer.open(**samples))
    return error;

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
    return writer.add(library->runner);
  };
  if (Error error = (*samples)->forEach(runOne))
    return error;
  Expected<Result> result = writer.finish(done);
  if (!result)
    return result;
  for (const std::string &warning : ranges.getWarnings())
    listener.warning(options.dataPath + ": " + warning);
  if (!notFinite.empty())
    listener.warning(formatv(
        "{0}: an input holds NaN or an infinity, or a layer computes NaN, in "
        "{1}, first in sample {2}, and so the outputs are NaN there",
        options.dataPath, report::formatCount(std::ssize(notFinite), "sample"),
        notFinite.front()));
  return result;
}
