//===- Board.cpp - The machines that QEMU offers for our targets ----------===//

#include "codegen/Library/Board.h"

#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace pq::codegen;

static constexpr uint64_t mebibyte = 1 << 20;

static constexpr Board describeMps2(StringRef machine) {
  return {.program = "qemu-system-arm",
          .machine = machine,
          .package = "qemu-system-arm",
          .family = "arm",
          .startup = "cortex-m",
          .memory = {0x2100'0000, 16 * mebibyte},
          .flash = {0, 4 * mebibyte},
          .ram = {0x2000'0000, 4 * mebibyte}};
}

/// QEMU's one board with Armv6-M. Its memories may be given any size.
static constexpr Board describeMicrobit() {
  Board board = describeMps2("microbit");
  board.memory = {0x2000'0000, 256 * mebibyte};
  return board;
}

static constexpr Board describeAn500() {
  Board board = describeMps2("mps2-an500");
  board.memory.origin = 0x6000'0000;
  return board;
}

/// The core starts in its secure state, and these are the secure addresses.
static constexpr Board describeAn505() {
  Board board = describeMps2("mps2-an505");
  board.memory.origin = 0x8000'0000;
  board.flash.origin = 0x1000'0000;
  board.ram.origin = 0x3800'0000;
  return board;
}

static constexpr Board describeMps3() {
  Board board = describeMps2("mps3-an547");
  board.memory = {0x6000'0000, 1024 * mebibyte};
  board.flash = {0, mebibyte / 2};
  board.ram = {0x2100'0000, 4 * mebibyte};
  return board;
}

/// QEMU puts a device tree at the end of the 1 GiB.
static constexpr Board describeVirt(StringRef program, StringRef family) {
  return {.program = program,
          .machine = "virt",
          .package = "qemu-system-misc",
          .family = family,
          .startup = "riscv",
          .memory = {0x8000'1000, 1000 * mebibyte},
          .flash = {0x8000'0000, 768 * mebibyte},
          .ram = {0xB000'0000, 240 * mebibyte}};
}

static constexpr Board describeLinux(StringRef program, StringRef family) {
  return {program, "", "qemu-user", family, "", {0x80'0000, 2000 * mebibyte}};
}

static constexpr std::array boards = {
    describeMicrobit(),
    describeMps2("mps2-an385"),
    describeMps2("mps2-an386"),
    describeAn500(),
    describeAn505(),
    describeMps3(),
    describeVirt("qemu-system-riscv32", "rv32"),
    describeVirt("qemu-system-riscv64", "rv64"),
    describeLinux("qemu-aarch64", "aarch64-linux"),
    describeLinux("qemu-arm", "arm-linux"),
    describeLinux("qemu-riscv64", "rv64-linux"),
    Board{"wine", "", "wine", "Harness.exe", "", {}},
    Board{"node", "", "nodejs", "Harness.mjs", "", {}},
};

static bool isCortexM(const pq::codegen::Target &target) {
  const Triple triple(target.triple);
  const ARM::ArchKind own = ARM::parseCPUArch(target.cpu);
  return ARM::parseArchProfile(own == ARM::ArchKind::INVALID
                                   ? triple.getArchName()
                                   : ARM::getArchName(own)) ==
         ARM::ProfileKind::M;
}

const Board *Board::find(const Target &target) {
  for (const Board &board : boards)
    if (board.program == target.emulator.program &&
        board.machine == target.emulator.machine)
      return board.family != "arm" || isCortexM(target) ? &board : nullptr;
  return nullptr;
}

std::vector<std::string> Board::getCommand(const Target &target) const {
  std::vector<std::string> words = {program.str()};
  auto add = [&](std::initializer_list<StringRef> more) {
    for (StringRef word : more)
      words.push_back(word.str());
  };
  // The rows for bare RISC-V have no FPU, but --features may add one.
  const bool needsFpu = !target.usesPositArithmetic();
  if (!target.emulator.cpu.empty() && !(isBareMetal() && needsFpu))
    add({"-cpu", target.emulator.cpu});
  if (!isBareMetal())
    return words;

  add({"-M", machine});
  if (machine == "virt")
    add({"-m", "1G", "-bios", "none"});
  if (machine == "microbit")
    add({"-global", "nrf51-soc.flash-size=" + std::to_string(flash.bytes),
         "-global", "nrf51-soc.sram-size=" + std::to_string(memory.bytes)});
  // QEMU's switch for the FPU turns MVE off as well.
  const bool usesMve =
      machine == "mps3-an547" && target.floatAbi != FloatAbi::Soft;
  if (family == "arm" && !needsFpu && !usesMve)
    add({"-global", "armv7m.vfp=false"});
  // The MPS boards warn if their network chip is connected to nothing.
  add({"-nic", machine.starts_with("mps") ? "user,restrict=on" : "none"});
  add({"-display", "none", "-monitor", "none", "-serial", "none",
       "-semihosting-config", "enable=on,target=native", "-kernel"});
  return words;
}
