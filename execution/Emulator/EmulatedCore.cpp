//===- EmulatedCore.cpp - A library's memory and functions, in QEMU -------===//

#include "execution/Emulator/EmulatedCore.h"

#include "execution/Host/Unavailable.h"
#include "runtime/device/DeviceFiles.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <unistd.h>

using namespace llvm;
using namespace pq;
using namespace pq::codegen;
using namespace pq::execution;

Expected<std::string> EmulatedCore::findProgram(const Board &board) {
  if (ErrorOr<std::string> path = sys::findProgramByName(board.program))
    return *path;
  return make_error<Unavailable>(board.program +
                                 " is missing; install the Debian package " +
                                 board.package);
}

Error EmulatedCore::createCounter(const Target &target) {
  const InstructionCounter start{
      cantFail(image.lookup("harnessCodeBegin")),
      cantFail(image.lookup("harnessCodeEnd")), 0,
      target.positUnit ? xposit::getFields(target.positUnit->encoding).opcode
                       : 0};
  if (Error error = createMemoryFile(getDeviceFile("CountInstructions.so"))
                        .moveInto(plugin))
    return error;
  return createMemoryFile(
             {reinterpret_cast<const char *>(&start), sizeof(start)})
      .moveInto(counter);
}

Expected<EmulatedCore> EmulatedCore::start(Image image, const Target &target,
                                           const Board &board, bool counts) {
  EmulatedCore core(std::move(image), board);
  const TargetRequest &request = target.request;
  core.isApproximate =
      !(request.triple + request.cpu + request.features).empty() ||
      !is_contained(map_range(codegen::Target::getTable(),
                              std::mem_fn(&codegen::Target::name)),
                    target.name);
  std::vector<std::string> command = board.getCommand(target);
  if (Error error = findProgram(board).moveInto(command.front()))
    return error;
  command.push_back(core.image.getFile().getPath());
  SmallVector<int> files = {core.image.getFile().get()};
  if (counts) {
    if (Error error = core.createCounter(target))
      return error;
    command.insert(command.begin() + 1,
                   {"-plugin", formatv("{0},counter={1}", core.plugin.getPath(),
                                       core.counter.get())});
    append_values(files, core.plugin.get(), core.counter.get());
  }
  if (Error error = Process::start(command, files).moveInto(core.process))
    return error;
  return core;
}

Expected<EmulatedCore> EmulatedCore::load(StringRef path, const Board &board) {
  EmulatedCore core({}, board);
  std::string program;
  if (Error error = findProgram(board).moveInto(program))
    return error;
  if (Error error = ScratchFolder::create().moveInto(core.folder))
    return error;
  const std::string harness = core.folder->locate(board.family);
  if (Error error = writeFile(harness, StringRef(getDeviceFile(board.family))))
    return error;
  if (std::error_code code = sys::fs::copy_file(
          path, core.folder->locate("model" + sys::path::extension(path))))
    return createFileError(path, code);
  if (Error error =
          Process::start({program, harness}, {}).moveInto(core.process))
    return error;
  return core;
}

Expected<uint64_t> EmulatedCore::ask(DeviceCommand command, uint64_t bytes,
                                     StringRef text) {
  DeviceEvent event{};
  if (Error error = send({command, 0, bytes, {}}))
    return error;
  if (Error error = process->send(text.data(), text.size()))
    return error;
  if (Error error = process->receive(&event, sizeof(event)))
    return error;
  if (event.first == 0)
    return createStringError(text.empty() ? "there is too little memory"
                                          : "the library does not define " +
                                                text.drop_back());
  return event.first;
}

Expected<uint64_t> EmulatedCore::lookUp(const std::string &symbol) {
  if (!board->loadsLibrary())
    return image.lookup(symbol);
  uint64_t &address = loadedSymbols[symbol];
  const StringRef terminated(symbol.c_str(), symbol.size() + 1);
  if (address == 0)
    if (Error error =
            ask(DeviceLookUp, terminated.size(), terminated).moveInto(address))
      return error;
  return address;
}

Expected<uint64_t> EmulatedCore::reserveWorkspace(uint64_t bytes) {
  if (!board->loadsLibrary())
    return image.lookup("harnessWorkspace");
  // Wine's first start is slow.
  constexpr double startSeconds = 120;
  allow(startSeconds);
  Expected<uint64_t> address = ask(DeviceAllocate, bytes);
  if (!address)
    return make_error<Unavailable>(
        board->program +
        " cannot load the library: " + toString(address.takeError()));
  return address;
}

Error EmulatedCore::send(const DeviceRequest &request) {
  return process->send(&request, sizeof(request));
}

Error EmulatedCore::write(uint64_t address, ArrayRef<char> bytes) {
  if (Error error = send({DeviceWrite, address, bytes.size(), {}}))
    return error;
  return process->send(bytes.data(), bytes.size());
}

Error EmulatedCore::read(uint64_t address, MutableArrayRef<char> bytes) {
  if (Error error = send({DeviceRead, address, bytes.size(), {}}))
    return error;
  return process->receive(bytes.data(), bytes.size());
}

Error EmulatedCore::fill(uint64_t address, uint64_t bytes, uint32_t word) {
  return send({DeviceFill, address, bytes, {word}});
}

Error EmulatedCore::describeTrap(uint64_t cause, uint64_t address) const {
  constexpr uint64_t undefinedOrNoCoprocessor = 0x9'0000;
  constexpr uint64_t illegalInstruction = 2;
  const bool isArm = board->family == "arm";
  const bool isIllegal = isArm ? (cause & undefinedOrNoCoprocessor) != 0
                               : cause == illegalInstruction;
  const std::string text =
      formatv("the core traps at {0}, with {1} {2:x}{3}",
              image.describe(address), isArm ? "CFSR" : "mcause", cause,
              isIllegal ? ": the emulated core has no such instruction" : "");
  if (isIllegal && isApproximate)
    return make_error<Unavailable>(text);
  return createStringError(text);
}

Expected<EmulatedCore::Outcome> EmulatedCore::call(uint64_t function,
                                                   ArrayRef<uint64_t> arguments,
                                                   uint64_t paintedBytes,
                                                   Observer observer) {
  DeviceRequest request{DeviceCall, function, paintedBytes, {}};
  assert(arguments.size() <= std::size(request.arguments));
  copy(arguments, request.arguments);
  for (;; request = {DeviceResume, 0, 0, {}}) {
    DeviceEvent event{};
    if (Error error = send(request))
      return error;
    if (Error error = process->receive(&event, sizeof(event)))
      return error;
    const auto number = static_cast<int>(event.first);
    if (event.kind == DeviceReturned)
      return Outcome{number, static_cast<int64_t>(event.second)};
    if (event.kind == DeviceTrapped)
      return describeTrap(event.first, event.second);
    if (event.kind != DeviceObserved || !observer)
      return createStringError("the core's answer makes no sense");
    if (Error error = observer(number, event.second))
      return error;
  }
}

int64_t EmulatedCore::countInstructions() const {
  InstructionCounter now{};
  if (pread(counter.get(), &now, sizeof(now), 0) != sizeof(now))
    return 0;
  return static_cast<int64_t>(now.count);
}
