//===- BuiltLibrary.cpp - Opens the library in an output folder -----------===//

#include "driver/Model/BuiltLibrary.h"

#include "codegen/Library/FileNames.h"
#include "codegen/Target/Target.h"
#include "driver/Folder/Overwriting.h"
#include "driver/Model/DataLoader.h"
#include "driver/Model/Network.h"
#include "driver/Model/States.h"
#include "execution/Host/CompileSource.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

Error driver::checkCanRun(const codegen::Target &target) {
  if (runsOnHost(target))
    return Error::success();
  if (target.isSource)
    return execution::findCompiler().takeError();
  return execution::EmulatedExecutable::checkAvailable(target);
}

codegen::Target driver::findRunnableTwin(const codegen::Target &target) {
  const Triple triple(target.triple);
  if (!(triple.isMacOSX() || triple.isOSWindows()) ||
      !errorToBool(checkCanRun(target)))
    return target;
  const std::optional<codegen::Target> twin =
      expectedToOptional(codegen::Target::resolve(
          {.triple = (Triple::getArchTypeName(triple.getArch()) +
                      "-unknown-linux-gnu")
                         .str(),
           .cpu = target.cpu,
           .features = target.features,
           .arithmetic = target.arithmetic,
           .hooks = target.hooks,
           .threads = target.getThreads()}));
  return twin && !errorToBool(checkCanRun(*twin)) ? *twin : target;
}

Expected<BuiltLibrary> BuiltLibrary::open(const Path &folder, bool measures,
                                          std::optional<int> threads) {
  Expected<Manifest> manifest = Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  if (threads > manifest->threads)
    return createStringError("'" + folder.string() + "' was built for " +
                             report::formatCount(manifest->threads, "thread") +
                             "; build it with --threads " + Twine(*threads));
  manifest->threads = threads.value_or(manifest->threads);
  auto target = codegen::Target::lookup(manifest->targetSpec);
  if (!target)
    return target.takeError();
  const std::string binary =
      runsOnHost(*target)
          ? codegen::getSharedLibraryName(Triple(target->triple),
                                          manifest->name)
          : execution::EmulatedExecutable::getLibraryFile(*target,
                                                          manifest->name);
  if (Error error = manifest->checkFile(
          folder, target->isSource ? manifest->name + ".c" : binary))
    return error;
  return load(*manifest, *target, folder, measures);
}

Expected<BuiltLibrary> BuiltLibrary::load(const Manifest &manifest,
                                          const codegen::Target &target,
                                          const Path &folder, bool measures) {
  auto states = linkStates(manifest.signature, manifest.states);
  if (!states)
    return states.takeError();
  if (runsOnHost(target) || target.isSource) {
    auto native =
        target.isSource
            ? execution::compileSource(folder.string(), manifest.name)
            : execution::Executable::open(folder.string(), manifest.name,
                                          manifest.threads, !target.hooks);
    if (!native)
      return native.takeError();
    return BuiltLibrary{manifest,
                        target,
                        {std::move(*native), manifest.signature, *states},
                        nullptr};
  }
  auto emulated = execution::EmulatedExecutable::start(
      {.path = folder / execution::EmulatedExecutable::getLibraryFile(
                            target, manifest.name),
       .name = manifest.name,
       .target = target,
       .signature = manifest.signature,
       .arenaBytes = manifest.footprint.arenaBytes,
       .work = manifest.work,
       .measures = measures,
       .stateBytes = manifest.footprint.stateBytes});
  if (!emulated)
    return emulated.takeError();
  execution::EmulatedExecutable *emulator = emulated->get();
  std::vector<int64_t> resultBytes;
  transform(manifest.kernels, std::back_inserter(resultBytes),
            std::mem_fn(&KernelRecord::storedBytes));
  emulator->setResultBytes(std::move(resultBytes));
  return BuiltLibrary{manifest,
                      target,
                      {std::move(*emulated), manifest.signature, *states},
                      emulator};
}

Expected<std::unique_ptr<Network>>
driver::importBuiltModel(const LibraryOptions &options,
                         const Manifest &manifest, const quantizer::Plan &plan,
                         const codegen::Target &target,
                         std::vector<Path> *files) {
  const bool isNamed = !options.modelPath.empty();
  const std::string path =
      isNamed ? options.modelPath
              : manifest.model.findModel(options.folder, plan.model);
  auto model =
      importer::OnnxModel::load(path, plan.model.outputs, plan.model.inputs);
  if (Error error =
          model ? plan.checkModel(model->computeHash()) : model.takeError())
    return createStringError(
        toString(std::move(error)) +
        (isNamed ? "" : "; give the original model's path with --model"));
  if (files)
    append_range(*files, listModelFiles(path, *model));
  auto network = Network::import(*model, plan.model, target);
  if (network && (*network)->getSignature() != manifest.signature)
    return createStringError(
        "'" + options.folder +
        "' has other inputs or outputs than this version "
        "of posit-quantize finds in its model; build again");
  return network;
}

Expected<std::unique_ptr<eval::SampleSource>>
driver::openSamples(const LibraryOptions &options, const Manifest &manifest,
                    bool readLabels, const Listener &listener) {
  DataLoader loader(options, manifest.preprocessing, listener);
  eval::ReadRequest request{eval::getFedInputs(manifest.signature),
                            manifest.states, options.data};
  request.options.knownTable = manifest.table;
  Expected<eval::Dataset> data = loader.open(options.dataPath, request);
  if (!data)
    return data.takeError();
  if (Error error = loader.checkUsed())
    return error;
  return data->bind(manifest.signature, {.readLabels = readLabels});
}
