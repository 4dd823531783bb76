//===- BuiltLibrary.cpp - Opens the library in an output folder -----------===//

#include "driver/Model/BuiltLibrary.h"

#include "codegen/Target/Target.h"
#include "data/Dataset.h"
#include "driver/Model/Network.h"
#include "driver/Model/PicturePreprocessing.h"
#include "driver/Model/States.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

Error driver::checkCanRun(const codegen::Target &target) {
  if (runsOnHost(target))
    return Error::success();
  return codegen::EmulatedExecutable::checkAvailable(target);
}

Expected<BuiltLibrary> BuiltLibrary::open(const Path &folder, bool measures,
                                          std::optional<int> threads) {
  Expected<Manifest> manifest = Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  if (threads > manifest->threads)
    return createStringError("'" + folder.string() + "' was built for " +
                             eval::formatCount(manifest->threads, "thread") +
                             "; build it with --threads " + Twine(*threads));
  manifest->threads = threads.value_or(manifest->threads);
  auto target = codegen::Target::lookup(manifest->targetSpec);
  if (!target)
    return target.takeError();
  if (Error error =
          manifest->checkFile(folder, "lib" + manifest->name +
                                          (runsOnHost(*target) ? ".so" : ".a")))
    return error;
  return load(*manifest, folder, measures);
}

Expected<BuiltLibrary> BuiltLibrary::load(const Manifest &manifest,
                                          const Path &folder, bool measures) {
  auto target = codegen::Target::lookup(manifest.targetSpec);
  if (!target)
    return target.takeError();
  auto states = linkStates(manifest.signature, manifest.states);
  if (!states)
    return states.takeError();
  if (runsOnHost(*target)) {
    auto native = codegen::Executable::open(folder.string(), manifest.name,
                                            manifest.threads);
    if (!native)
      return native.takeError();
    return BuiltLibrary{
        manifest, {std::move(*native), manifest.signature, *states}, nullptr};
  }
  auto emulated = codegen::EmulatedExecutable::start(
      {.archivePath = folder / ("lib" + manifest.name + ".a"),
       .name = manifest.name,
       .target = *target,
       .signature = manifest.signature,
       .arenaBytes = manifest.footprint.arenaBytes,
       .work = manifest.work,
       .measures = measures});
  if (!emulated)
    return emulated.takeError();
  codegen::EmulatedExecutable *emulator = emulated->get();
  return BuiltLibrary{
      manifest, {std::move(*emulated), manifest.signature, *states}, emulator};
}

void BuiltLibrary::describeLayers(ArrayRef<eval::Layer> layers) const {
  if (!emulator)
    return;
  std::vector<int64_t> bytes;
  for (const eval::Layer &layer : layers)
    bytes.push_back(layer.getStoredBytes());
  emulator->setResultBytes(std::move(bytes));
}

Expected<std::unique_ptr<eval::SampleSource>>
driver::openSamples(StringRef path, const Manifest &manifest,
                    const eval::DataOptions &options, bool readLabels,
                    const Listener &listener) {
  PicturePreprocessing pictures(options.preprocessing, manifest.preprocessing,
                        listener);
  eval::ReadRequest request{eval::getFedInputs(manifest.signature),
                            manifest.states, options, listener.warning,
                            listener.note};
  request.options.preprocessing = pictures.getOptions();
  request.options.knownTable = manifest.table;
  Expected<eval::Dataset> data = eval::Dataset::open(path, std::move(request));
  if (!data)
    return data.takeError();
  pictures.adopt(*data);
  if (Error error = pictures.checkUsed())
    return error;
  return data->bind(manifest.signature, {.readLabels = readLabels});
}
