//===- Export.cpp - Writes a build out for other tools --------------------===//

#include "driver/Commands/Commands.h"
#include "driver/Folder/OutputFolder.h"
#include "driver/Folder/Overwriting.h"
#include "driver/Folder/StagingFolder.h"
#include "driver/Model/BuiltLibrary.h"
#include "driver/Model/Network.h"
#include "eval/SampleError.h"
#include "execution/Host/QuireTrace.h"
#include "exporter/TestBench.h"
#include "report/Json.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

using exporter::TestBench;

namespace {
class Export {
public:
  Export(const ExportOptions &options, const Listener &listener)
      : options(options), listener(listener), output(options.outputPath) {}

  Error open();
  Expected<Result> writeOnnx();
  Expected<Result> writeBench();

private:
  Error runSamples(TestBench &bench, eval::Runner &library,
                   eval::SampleSource &samples);
  Error trace(TestBench &bench, eval::Runner &twin, const eval::Runner &library,
              const eval::Sample &sample, int64_t index) const;
  Error publish(const Path &staging);
  exporter::QuantizedNetwork getNetwork() const {
    return {network->getModule(), plan, inputBits};
  }

  const ExportOptions &options;
  const Listener &listener;
  const Path output;
  quantizer::Plan plan;
  std::unique_ptr<Network> network;
  StringMap<int64_t> inputBits;
  /// Set if a quire is traced.
  std::optional<PositFormat> core;
  /// What must not be overwritten.
  std::vector<Path> inputs;
};
} // namespace

Error Export::open() {
  const Path folder = options.folder;
  Expected<Manifest> manifest = Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  if (Error error = manifest->checkFile(folder, planFileName))
    return error;
  if (Error error = quantizer::readPlan((folder / planFileName).string(),
                                        listener.warning)
                        .moveInto(plan))
    return error;
  Expected<codegen::Target> target =
      codegen::Target::lookup(manifest->targetSpec);
  if (!target)
    return target.takeError();
  inputs = {options.dataPath};
  if (Error error = importBuiltModel(options, *manifest, plan, *target, &inputs)
                        .moveInto(network))
    return error;
  network->completePlan(plan);
  if (computeChecksum(network->getLayers(plan)) != manifest->layers)
    return createStringError("'" + options.folder +
                             "' has other kernels than this version of "
                             "posit-quantize makes of its model; build again");
  if (options.tracedSamples != 0)
    core = codegen::getCoreFormat(*target);
  return network->findInputBits(plan).moveInto(inputBits);
}

Expected<Result> Export::writeOnnx() {
  if (Error error = checkMayOverwrite(output, inputs))
    return error;
  Expected<std::string> bytes = exporter::writeOnnx(getNetwork());
  if (!bytes)
    return bytes.takeError();
  if (Error error = replaceFile(output, *bytes))
    return error;
  return Result{
      report::dump({{"file", options.outputPath}, {"bytes", bytes->size()}}),
      "Wrote " + report::makePrintable(options.outputPath) + '\n'};
}

/// The twin makes the same sums in the same order, which its outputs confirm.
Error Export::trace(TestBench &bench, eval::Runner &twin,
                    const eval::Runner &library, const eval::Sample &sample,
                    int64_t index) const {
  const execution::QuireTrace trace(
      *core, [&](codegen::Hook hook, uint32_t left, uint32_t right) {
        bench.addQuireStep(to_underlying(hook), left, right);
      });
  if (Error error = twin.run(sample, index, [&](int kernel, void *) {
        bench.endQuireSteps(index, kernel);
      }))
    return error;
  if (twin.getOutputs() == library.getOutputs())
    return Error::success();
  return createStringError("the library was built by another version, whose "
                           "sums cannot be traced; build again");
}

Error Export::runSamples(TestBench &bench, eval::Runner &library,
                         eval::SampleSource &samples) {
  std::optional<eval::Runner> twin;
  if (core) {
    listener.progress("compiling the same plan for the host");
    if (Error error = network->buildForTrace(plan).moveInto(twin))
      return error;
  }
  listener.progress("running " + plan.name);
  int64_t done = 0;
  return samples.forEach([&](const eval::Sample &sample) -> Error {
    const int64_t index = done++;
    listener.advance(index, samples.size());
    std::vector<std::vector<char>> fed = sample.inputs;
    fed.resize(library.getSignature().inputs.size());
    if (index != 0)
      for (const codegen::StateLink &state : library.getStates())
        fed[state.input] = library.getOutputs()[state.output];
    auto observe = [&](int kernel, void *stored) {
      bench.addLayer(kernel, stored, library.getSizes());
    };
    if (Error error = library.run(sample, index, observe))
      return eval::blameFile(options.dataPath, std::move(error));
    bench.addInputs(fed, library.getSizes());
    if (twin && index < options.tracedSamples)
      return trace(bench, *twin, library, sample, index);
    return Error::success();
  });
}

/// Replaces only the files of an earlier export.
Error Export::publish(const Path &staging) {
  const std::vector<std::string> earlier = TestBench::listFiles(output);
  std::vector<std::string> names = TestBench::listFiles(staging);
  std::error_code code;
  if (const std::string bench = TestBench::benchName.str();
      core && !exists(symlink_status(output / bench, code)))
    names.push_back(bench);
  for (const std::string &name : concat<const std::string>(earlier, names)) {
    if (!exists(symlink_status(output / name, code)))
      continue;
    if (Error error = checkMayOverwrite(output / name, inputs))
      return error;
    if (!is_contained(earlier, name))
      return createStringError("'" + (output / name).string() +
                               "' is of no earlier export, and would be "
                               "overwritten; choose another folder");
  }
  if (create_directories(output, code); code)
    return makeFileError("write", output, code);
  for (const std::string &name : earlier)
    remove(output / name, code);
  for (const std::string &name : names)
    if (rename(staging / name, output / name, code); code)
      return makeFileError("write", output / name, code);
  return Error::success();
}

Expected<Result> Export::writeBench() {
  if (network->isDecoder())
    return createStringError("a decoder does not show its layers; export it as "
                             ".onnx, or build it with no --context");
  Expected<BuiltLibrary> library = BuiltLibrary::open(options.folder);
  if (!library)
    return library.takeError();
  auto samples =
      openSamples(options, library->manifest, /*readLabels=*/false, listener);
  if (!samples)
    return samples.takeError();
  std::error_code code;
  const Path destination = weakly_canonical(absolute(output, code), code);
  if (std::error_code ignored;
      exists(output, ignored) && !is_directory(output, ignored))
    code = std::make_error_code(std::errc::not_a_directory);
  auto staging = code ? code : StagingFolder::create(destination);
  if (!staging)
    return makeFileError("write", output, staging.getError());

  auto bench = TestBench::create(getNetwork(), (*staging)->getPath(), core);
  if (!bench)
    return bench.takeError();
  if (Error error = runSamples(**bench, library->runner, **samples))
    return error;
  Expected<std::vector<std::string>> unseen = (*bench)->finish();
  if (!unseen)
    return unseen.takeError();
  if (!unseen->empty())
    listener.warning(
        formatv("'{0}' and {1} more run patch by patch, and so have no files; "
                "build the same --plan with no --max-ram",
                unseen->front(), unseen->size() - 1));
  if (Error error = publish((*staging)->getPath()))
    return error;
  const std::string index = (output / TestBench::indexName.str()).string();
  return Result{
      report::dump({{"file", index}, {"samples", (*samples)->size()}}),
      "Ran " + report::formatCount((*samples)->size(), "sample") +
          ", and wrote " + report::makePrintable(index) + '\n'};
}

Expected<Result> driver::execute(const ExportOptions &options,
                                 const Listener &listener) {
  Export job(options, listener);
  if (Error error = job.open())
    return error;
  return options.writesOnnx() ? job.writeOnnx() : job.writeBench();
}
