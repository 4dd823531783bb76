//===- BufferPlan.cpp - Where the tensors of a network's calls lie --------===//

#include "codegen/Program/BufferPlan.h"
#include "codegen/Target/Alignment.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Kind = KernelArgument::Kind;

/// Cores fetch lines of cache in pairs, which two threads should not share.
static constexpr int64_t threadScratchAlignment = 128;

/// An operand that the kernel can update in place, and that no later one reads.
std::optional<size_t> BufferPlan::findSpentBuffer(const KernelCall &call) {
  auto isLater = [&](Operation *user) {
    return call.kernel->isBeforeInBlock(user);
  };
  for (const KernelArgument &argument : call.arguments)
    if (argument.mayHoldResult && tensorBuffers.contains(argument.tensor) &&
        llvm::none_of(argument.tensor.getUsers(), isLater))
      return tensorBuffers[argument.tensor];
  return std::nullopt;
}

BufferPlan::BufferPlan(func::FuncOp network, ArrayRef<KernelCall> calls,
                       const Target &target) {
  for (OpOperand &result : network.front().getTerminator()->getOpOperands())
    outputNumbers[result.get()] = result.getOperandNumber();

  std::vector<Lifetime> buffers;
  int64_t inputSteps = 0;
  // A thread's scratch stays in one place, and so in its own core's cache.
  if (target.isThreaded())
    buffers.push_back({0, 0, std::ssize(calls) - 1});
  int64_t threads = 1;
  for (int64_t step = 0; step < std::ssize(calls); ++step) {
    nn::KernelOp kernel = calls[step].kernel;
    for (const KernelArgument &argument : calls[step].arguments) {
      if (argument.kind == Kind::Scratch && calls[step].isShared()) {
        scratchBuffers[step] = 0;
        threads = std::max(threads, calls[step].maxParts);
        threadScratchBytes = std::max<int64_t>(
            threadScratchBytes,
            llvm::alignTo(argument.bytes, threadScratchAlignment));
        buffers.front().bytes = threads * threadScratchBytes;
      } else if (argument.kind == Kind::Scratch) {
        scratchBuffers[step] = buffers.size();
        buffers.push_back({argument.bytes, step, step});
      } else if (tensorBuffers.contains(argument.tensor)) {
        buffers[tensorBuffers[argument.tensor]].last = step;
      } else if (isa_and_present<BlockArgument>(argument.tensor)) {
        inputSteps = step + 1;
      }
    }
    if (outputNumbers.contains(kernel))
      continue;
    if (std::optional<size_t> spent = findSpentBuffer(calls[step])) {
      tensorBuffers[kernel] = *spent;
    } else {
      tensorBuffers[kernel] = buffers.size();
      buffers.push_back({nn::getTensorBytes(kernel.getType()), step, step});
    }
  }
  arena = {planArena(buffers, abiAlignment, inputSteps)};
  for (auto [lifetime, offset] : llvm::zip_equal(buffers, arena.offsets))
    arena.buffers.push_back({lifetime, offset});
  for (size_t buffer : llvm::make_second_range(scratchBuffers))
    arena.buffers[buffer].isScratch = true;
  // That of the threads may have no user.
  if (target.isThreaded())
    arena.buffers.front().isScratch = true;
}
