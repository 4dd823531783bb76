//===- Workspace.h - Where a call's buffers lie on an emulated core -------===//

#ifndef PQ_EXECUTION_EMULATOR_WORKSPACE_H
#define PQ_EXECUTION_EMULATOR_WORKSPACE_H

#include "dialect/NN/IR/TensorSpec.h"
#include "execution/Emulator/EmulatedCore.h"

namespace pq::execution {

/// Gives a model no more than the C interface promises: an arena of the exact
/// size and outputs, all uninitialized, each aligned no better than its type.
/// Guard bytes lie around them all.
class Workspace {
public:
  Workspace(const Signature &signature, int64_t arenaBytes,
            unsigned pointerBytes);

  uint64_t getBytes() const;
  void place(uint64_t address) { origin = address; }
  bool contains(uint64_t address, uint64_t bytes) const {
    return bytes <= getBytes() && address - origin <= getBytes() - bytes;
  }

  uint64_t getArena() const { return origin + arena.offset; }
  /// The lists of pointers, and then the sizes.
  uint64_t getInputs() const { return origin; }
  uint64_t getOutputs() const { return origin + (pointerBytes * inputCount); }
  uint64_t getSizes() const { return origin + sizesOffset; }
  /// An input, or after those an output.
  uint64_t getTensor(size_t number) const {
    return origin + buffers[number].offset;
  }

  llvm::Error prepare(EmulatedCore &core, llvm::ArrayRef<const void *> inputs,
                      llvm::ArrayRef<int64_t> sizes);
  /// Fails if the call wrote anywhere but to its arena and its outputs.
  llvm::Error collect(EmulatedCore &core, llvm::ArrayRef<void *> outputs);

private:
  struct Buffer {
    std::string name;
    uint64_t offset;
    uint64_t bytes;
  };

  llvm::Error describeStrayWrite(uint64_t offset) const;

  /// The inputs, and then the outputs. The list of pointers comes before them.
  std::vector<Buffer> buffers;
  Signature signature;
  size_t inputCount;
  uint64_t sizesOffset = 0;
  Buffer arena;
  unsigned pointerBytes;
  uint64_t origin = 0;
  size_t calls = 0;
  /// All that lies before the arena, as it was before the call.
  std::vector<char> sent;
};

} // namespace pq::execution

#endif // PQ_EXECUTION_EMULATOR_WORKSPACE_H
