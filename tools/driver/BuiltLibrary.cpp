//===- BuiltLibrary.cpp - Opens the library in an output folder -----------===//

#include "tools/driver/BuiltLibrary.h"

#include "codegen/Target.h"
#include "eval/Data/Dataset.h"
#include "tools/driver/States.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

Expected<BuiltLibrary> BuiltLibrary::open(const Path &folder) {
  Expected<Manifest> manifest = Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  auto target = codegen::Target::lookup(manifest->targetSpec);
  if (!target)
    return target.takeError();
  if (Error error = target->checkRunsOnHost())
    return error;
  if (Error error = manifest->checkFile(folder, "lib" + manifest->name + ".so"))
    return error;
  auto executable = codegen::Executable::open(folder.string(), manifest->name);
  if (!executable)
    return executable.takeError();
  auto states = linkStates(manifest->signature, manifest->states);
  if (!states)
    return states.takeError();
  return BuiltLibrary{*manifest,
                      {std::move(*executable), manifest->signature, *states}};
}

Expected<std::unique_ptr<eval::SampleSource>>
driver::openSamples(StringRef path, const Manifest &manifest, bool readLabels) {
  Expected<eval::Dataset> data = eval::Dataset::open(path, manifest.states);
  if (!data)
    return data.takeError();
  return data->bind(manifest.signature, {.readLabels = readLabels});
}
