//===- EmulatedExecutable.cpp - A library for another machine, in QEMU ----===//

#include "execution/Emulator/EmulatedExecutable.h"

#include "codegen/Library/FileNames.h"
#include "execution/Host/Unavailable.h"
#include "llvm/TargetParser/Triple.h"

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
  if (const Board *board = Board::find(target); board && board->loadsLibrary())
    return target.hooks ? 300 : 1;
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

std::string EmulatedExecutable::getLibraryFile(const Target &target,
                                               StringRef name) {
  const Board *board = Board::find(target);
  return (board && board->loadsLibrary()
              ? getSharedLibraryName
              : getStaticLibraryName)(Triple(target.triple), name);
}

static Expected<EmulatedCore> startCore(const EmulatedLibrary &library,
                                        uint64_t workspaceBytes) {
  const Board &board = *Board::find(library.target);
  if (board.loadsLibrary() && library.measures)
    return createStringError("a library for " + library.target.name +
                             " cannot be timed from here; time it in a program "
                             "of your own");
  if (board.loadsLibrary())
    return EmulatedCore::load(library.path, board);
  Expected<Image> image = Image::link(library.path, library.target, board,
                                      workspaceBytes, stackBytes);
  if (!image)
    return image.takeError();
  return EmulatedCore::start(std::move(*image), library.target, board,
                             library.measures);
}

Expected<std::unique_ptr<EmulatedExecutable>>
EmulatedExecutable::start(EmulatedLibrary library) {
  const Target &target = library.target;
  if (Error error = checkAvailable(target))
    return error;
  Workspace workspace(library.signature,
                      library.arenaBytes + library.stateBytes,
                      target.pointerBits / CHAR_BIT);
  const uint64_t bytes = alignTo(workspace.getBytes(), sizeof(uint32_t));
  Expected<EmulatedCore> core = startCore(library, bytes);
  if (!core)
    return core.takeError();
  Expected<uint64_t> origin = core->reserveWorkspace(bytes);
  if (!origin)
    return origin.takeError();
  workspace.place(*origin);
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

Expected<int> EmulatedExecutable::callEntry(StringRef suffix,
                                            ArrayRef<uint64_t> arguments,
                                            Observer observer) {
  Expected<uint64_t> entry = core.lookUp((library.name + "_" + suffix).str());
  if (!entry)
    return entry.takeError();
  const int64_t before = core.countInstructions();
  auto outcome =
      core.call(*entry, arguments, library.measures ? paintedBytes : 0,
                [&](int kernel, uint64_t address) {
                  return observe(kernel, address, observer);
                });
  if (!outcome)
    return outcome.takeError();
  lastCall = {core.countInstructions() - before, outcome->stackBytes};
  return outcome->status;
}

Expected<int> EmulatedExecutable::runDecoder(int64_t tokens) {
  const uint64_t arena = workspace.getArena();
  const uint64_t state = arena + library.arenaBytes;
  const size_t inputs = library.signature.inputs.size();
  Expected<int> status =
      inputs > 1 ? callEntry("start", {arena, state, workspace.getInputs()})
                 : callEntry("state_reset", state);
  if (!status || (inputs > 1 && *status != 0))
    return status;
  // On a 32-bit core the count takes two words, which Arm also aligns.
  SmallVector<uint64_t> arguments = {arena, state,
                                     workspace.getTensor(inputs - 1)};
  if (Triple(library.target.triple).isARM() ||
      Triple(library.target.triple).isThumb())
    arguments.push_back(0);
  arguments.push_back(tokens);
  if (library.target.pointerBits == 32)
    arguments.push_back(0);
  arguments.push_back(workspace.getTensor(inputs));
  return callEntry("step_all", arguments);
}

Expected<int> EmulatedExecutable::call(ArrayRef<const void *> inputs,
                                       ArrayRef<void *> outputs,
                                       Observer observer,
                                       ArrayRef<int64_t> sizes) {
  const auto size = static_cast<double>(library.work + workspace.getBytes());
  const auto cost = static_cast<double>(getEmulationCost(library.target));
  core.allow(leastSeconds + (timeoutFactor * 1e-9 * cost * size));
  if (Error error = workspace.prepare(core, inputs, sizes))
    return error;

  std::string suffix = observer ? "trace" : "invoke";
  SmallVector<uint64_t> arguments = {
      workspace.getArena(), workspace.getInputs(), workspace.getOutputs()};
  if (!sizes.empty()) {
    suffix += "_sized";
    arguments.insert(arguments.begin() + 1, workspace.getSizes());
    arguments.push_back(0);
  }
  if (observer)
    if (Error error =
            core.lookUp("harnessObserve").moveInto(arguments.emplace_back()))
      return error;
  Expected<int> status = library.stateBytes != 0
                             ? runDecoder(sizes.front())
                             : callEntry(suffix, arguments, observer);
  if (status)
    if (Error error = workspace.collect(core, outputs))
      return error;
  return status;
}

Expected<int> EmulatedExecutable::invoke(ArrayRef<const void *> inputs,
                                         ArrayRef<void *> outputs,
                                         Observer observer,
                                         ArrayRef<int64_t> sizes) {
  Expected<int> status = call(inputs, outputs, observer, sizes);
  if (status || status.errorIsA<Unavailable>())
    return status;
  return createStringError(library.name + " fails in " +
                           library.target.emulator.program + ": " +
                           toString(status.takeError()));
}
