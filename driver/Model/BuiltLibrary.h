//===- BuiltLibrary.h - Opens the library in an output folder -------------===//

#ifndef PQ_DRIVER_MODEL_BUILTLIBRARY_H
#define PQ_DRIVER_MODEL_BUILTLIBRARY_H

#include "driver/Folder/Manifest.h"
#include "driver/Options/Listener.h"
#include "driver/Options/Options.h"
#include "eval/Runner.h"
#include "execution/Emulator/EmulatedExecutable.h"

namespace pq::driver {

struct BuiltLibrary {
  Manifest manifest;
  codegen::Target target;
  eval::Runner runner;
  /// The runner's, or null if this machine runs the library itself.
  execution::EmulatedExecutable *emulator;

  /// Refuses a library that has changed since its build, or that can run
  /// neither here nor in QEMU. `measures` is for the emulator. By default it
  /// runs on all the `threads` that it was built for.
  static llvm::Expected<BuiltLibrary> open(const Path &folder,
                                           bool measures = false,
                                           std::optional<int> threads = {});

  /// The same for files that were just written, which need no check.
  static llvm::Expected<BuiltLibrary> load(const Manifest &manifest,
                                           const codegen::Target &target,
                                           const Path &folder,
                                           bool measures = false);
};

/// An error says why neither this machine nor QEMU can run the target's code.
llvm::Error checkCanRun(const codegen::Target &target);

/// For a system whose code cannot run here, the same processor with Linux, if
/// that can. Otherwise `target` itself.
codegen::Target findRunnableTwin(const codegen::Target &target);

class Network;

/// Imports the model of a build again, from `options.modelPath` or else from
/// where the build found it. `files` gets those that it was read from.
llvm::Expected<std::unique_ptr<Network>>
importBuiltModel(const LibraryOptions &options, const Manifest &manifest,
                 const quantizer::Plan &plan, const codegen::Target &target,
                 std::vector<Path> *files = nullptr);

/// Opens the data for a library that is already built.
llvm::Expected<std::unique_ptr<eval::SampleSource>>
openSamples(const LibraryOptions &options, const Manifest &manifest,
            bool readLabels, const Listener &listener);

} // namespace pq::driver

#endif // PQ_DRIVER_MODEL_BUILTLIBRARY_H
