//===- EmulatedExecutable.cpp - A library for another machine, in QEMU ----===//

#include "execution/Emulator/EmulatedExecutable.h"

#include "execution/Emulator/Unavailable.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;
using namespace pq::execution;

static constexpr uint64_t stackBytes = 512 << 10;
/// So much is filled with a pattern, to measure its use. The harness uses the
/// rest.
static constexpr uint64_t paintedBytes = stackBytes - 4096;

/// A call counts as hung after this long plus a multiple of its expected time.
static constexpr double leastSeconds = 10;
static constexpr double timeoutFactor = 500;

int64_t execution::getEmulationCost(const Target &target) {
  if (target.positUnit)
    return 2000;
  return target.hooks ? 300 : 30;
}

Error EmulatedExecutable::checkAvailable(const Target &target) {
  if (const Board *board = Board::find(target))
    return EmulatedCore::findProgram(*board).takeError();
  Error cause = target.checkRunsOnHost();
  return make_error<Unavailable>(cause ? toString(std::move(cause))
                                       : "no board runs " + target.name);
}

Expected<std::unique_ptr<EmulatedExecutable>>
EmulatedExecutable::start(EmulatedLibrary library) {
  const Target &target = library.target;
  if (Error error = checkAvailable(target))
    return error;
  const Board &board = *Board::find(target);
  Workspace workspace(library.signature, library.arenaBytes,
                      target.pointerBits / CHAR_BIT);
  Expected<Image> image =
      Image::link(library.archivePath, target, board,
                  alignTo(workspace.getBytes(), sizeof(uint32_t)), stackBytes);
  if (!image)
    return image.takeError();
  workspace.place(cantFail(image->lookup("harnessWorkspace")));
  Expected<EmulatedCore> core =
      EmulatedCore::start(std::move(*image), target, board, library.measures);
  if (!core)
    return core.takeError();
  return std::unique_ptr<EmulatedExecutable>(new EmulatedExecutable(
      std::move(library), std::move(workspace), std::move(*core)));
}

Error EmulatedExecutable::observe(int kernel, uint64_t address,
                                  Observer observer) {
  if (static_cast<size_t>(kernel) >= resultBytes.size() ||
      !workspace.contains(address, resultBytes[kernel]))
    return createStringError("kernel " + Twine(kernel) + " has no such result");
  std::vector<char> stored(resultBytes[kernel]);
  if (Error error = core.read(address, stored))
    return error;
  std::vector<char> seen = stored;
  observer(kernel, seen.data());
  return seen == stored ? Error::success() : core.write(address, seen);
}

Expected<int> EmulatedExecutable::call(ArrayRef<const void *> inputs,
                                       ArrayRef<void *> outputs,
                                       Observer observer) {
  const Image &image = core.getImage();
  Expected<uint64_t> entry =
      image.lookup(library.name + (observer ? "_trace" : "_invoke"));
  if (!entry)
    return entry.takeError();
  SmallVector<uint64_t> arguments = workspace.getArguments();
  if (observer)
    arguments.push_back(cantFail(image.lookup("harnessObserve")));

  const auto size = static_cast<double>(library.work + workspace.getBytes());
  const auto cost = static_cast<double>(getEmulationCost(library.target));
  core.allow(leastSeconds + (timeoutFactor * 1e-9 * cost * size));
  if (Error error = workspace.prepare(core, inputs))
    return error;
  const int64_t before = core.countInstructions();
  auto outcome =
      core.call(*entry, arguments, library.measures ? paintedBytes : 0,
                [&](int kernel, uint64_t address) {
                  return observe(kernel, address, observer);
                });
  if (!outcome)
    return outcome.takeError();
  lastCall = {core.countInstructions() - before, outcome->stackBytes};
  if (Error error = workspace.collect(core, outputs))
    return error;
  return outcome->status;
}

Expected<int> EmulatedExecutable::invoke(ArrayRef<const void *> inputs,
                                         ArrayRef<void *> outputs,
                                         Observer observer) {
  Expected<int> status = call(inputs, outputs, observer);
  if (status || status.errorIsA<Unavailable>())
    return status;
  return createStringError(library.name + " fails in " +
                           library.target.emulator.program + ": " +
                           toString(status.takeError()));
}
