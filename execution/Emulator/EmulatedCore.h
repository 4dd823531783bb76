//===- EmulatedCore.h - A library's memory and functions, in QEMU ---------===//

#ifndef PQ_EXECUTION_EMULATOR_EMULATEDCORE_H
#define PQ_EXECUTION_EMULATOR_EMULATEDCORE_H

#include "execution/Emulator/Image.h"
#include "execution/Emulator/Process.h"
#include "runtime/device/Protocol.h"

namespace pq::execution {

/// The tool's side of runtime/device/Protocol.h.
class EmulatedCore {
public:
  /// An error is Unavailable, and names the package that is missing.
  static llvm::Expected<std::string> findProgram(const codegen::Board &board);

  /// Counting instructions makes the core slower.
  static llvm::Expected<EmulatedCore> start(Image image,
                                            const codegen::Target &target,
                                            const codegen::Board &board,
                                            bool counts);

  /// The same for a board that loads the shared library at `path`.
  static llvm::Expected<EmulatedCore> load(llvm::StringRef path,
                                           const codegen::Board &board);

  llvm::Expected<uint64_t> lookUp(const std::string &symbol);
  /// The address of the workspace. It may be asked for only once.
  llvm::Expected<uint64_t> reserveWorkspace(uint64_t bytes);
  void allow(double seconds) { process->allow(seconds); }

  llvm::Error write(uint64_t address, llvm::ArrayRef<char> bytes);
  llvm::Error read(uint64_t address, llvm::MutableArrayRef<char> bytes);
  /// Rounds `bytes` down to whole words.
  llvm::Error fill(uint64_t address, uint64_t bytes, uint32_t word);

  struct Outcome {
    int status;
    /// The high-water mark within `paintedBytes`.
    int64_t stackBytes;
  };
  /// Serves a call of `harnessObserve`.
  using Observer = llvm::function_ref<llvm::Error(int kernel, uint64_t result)>;

  /// Takes up to five arguments. A trap is an error.
  llvm::Expected<Outcome> call(uint64_t function,
                               llvm::ArrayRef<uint64_t> arguments,
                               uint64_t paintedBytes, Observer observer);

  /// Those of the library's own code, since the start.
  int64_t countInstructions() const;

private:
  EmulatedCore(Image image, const codegen::Board &board)
      : image(std::move(image)), board(&board) {}

  llvm::Error createCounter(const codegen::Target &target);
  llvm::Error send(const DeviceRequest &request);
  llvm::Expected<uint64_t> ask(DeviceCommand command, uint64_t bytes,
                               llvm::StringRef text = {});
  llvm::Error describeTrap(uint64_t cause, uint64_t address) const;

  Image image;
  const codegen::Board *board;
  /// QEMU's core may lack what --cpu or --features gave the target.
  bool isApproximate = false;
  std::optional<ScratchFolder> folder;
  std::map<std::string, uint64_t> loadedSymbols;
  Descriptor plugin;
  Descriptor counter;
  std::unique_ptr<Process> process;
};

} // namespace pq::execution

#endif // PQ_EXECUTION_EMULATOR_EMULATEDCORE_H
