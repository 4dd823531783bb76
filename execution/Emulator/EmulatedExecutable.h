//===- EmulatedExecutable.h - A library for another machine, in QEMU ------===//

#ifndef PQ_EXECUTION_EMULATOR_EMULATEDEXECUTABLE_H
#define PQ_EXECUTION_EMULATOR_EMULATEDEXECUTABLE_H

#include "execution/Emulator/Workspace.h"
#include "execution/Host/Executable.h"

namespace pq::execution {

struct EmulatedLibrary {
  /// That of the file that `getLibraryFile` names.
  std::string path;
  std::string name;
  codegen::Target target;
  Signature signature;
  int64_t arenaBytes = 0;
  /// Multiply-adds and elements of a call, which set its timeout.
  int64_t work = 0;
  /// Whether to fill in `getLastCall`.
  bool measures = false;
  /// Only a decoder has a state, which follows its arena.
  int64_t stateBytes = 0;
};

/// Runs a library in one process of QEMU, Wine or Node for all calls.
class EmulatedExecutable final : public Executable {
public:
  /// An error is Unavailable if there is no QEMU, or no board for the target.
  static llvm::Error checkAvailable(const codegen::Target &target);

  /// The static library, or the shared one for a board that loads it.
  static std::string getLibraryFile(const codegen::Target &target,
                                    llvm::StringRef name);

  /// An error is also Unavailable if the model does not fit.
  static llvm::Expected<std::unique_ptr<EmulatedExecutable>>
  start(EmulatedLibrary library);

  llvm::Expected<int> invoke(llvm::ArrayRef<const void *> inputs,
                             llvm::ArrayRef<void *> outputs,
                             Observer observer = nullptr,
                             llvm::ArrayRef<int64_t> sizes = {}) override;
  llvm::Error readSizes(llvm::MutableArrayRef<int64_t> sizes) override {
    return core.read(workspace.getArena(),
                     {reinterpret_cast<char *>(sizes.data()),
                      sizes.size() * sizeof(int64_t)});
  }

  /// An observer needs the most that each kernel stores.
  void setResultBytes(std::vector<int64_t> bytes) {
    resultBytes = std::move(bytes);
  }

  struct Measurement {
    /// Not those of a trap handler or of a hook.
    int64_t instructions = 0;
    int64_t stackBytes = 0;
  };
  const Measurement &getLastCall() const { return lastCall; }
  /// Those of all calls so far; an observer may ask.
  int64_t countInstructions() const { return core.countInstructions(); }

private:
  EmulatedExecutable(EmulatedLibrary library, Workspace workspace,
                     EmulatedCore core)
      : library(std::move(library)), workspace(std::move(workspace)),
        core(std::move(core)) {}

  llvm::Expected<int> call(llvm::ArrayRef<const void *> inputs,
                           llvm::ArrayRef<void *> outputs, Observer observer,
                           llvm::ArrayRef<int64_t> sizes);
  llvm::Expected<int> callEntry(llvm::StringRef suffix,
                                llvm::ArrayRef<uint64_t> arguments,
                                Observer observer = nullptr);
  llvm::Expected<int> runDecoder(int64_t tokens);
  llvm::Error observe(int kernel, uint64_t address, Observer observer);

  EmulatedLibrary library;
  Workspace workspace;
  EmulatedCore core;
  std::vector<int64_t> resultBytes;
  Measurement lastCall;
};

/// About how many of the host's nanoseconds QEMU takes for one unit of work.
int64_t getEmulationCost(const codegen::Target &target);

} // namespace pq::execution

#endif // PQ_EXECUTION_EMULATOR_EMULATEDEXECUTABLE_H
